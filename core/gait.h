#ifndef ROADLENS_CORE_GAIT_H_
#define ROADLENS_CORE_GAIT_H_

#include "core/snapshot.h"

namespace roadlens {

// A walker's gait after `step_s` at a horizontal speed. One cycle takes 1.5 m.
// The amplitude approaches 12 degrees per m/s, at most kMaxSwingDeg, with a
// time constant of 0.15 s. A step of zero changes nothing.
Gait AdvanceGait(const Gait& gait, double speed_mps, double step_s);

inline constexpr double kMaxSwingDeg = 30;

// A walker displaced faster than this was placed there, and did not walk.
inline constexpr double kMaxWalkingSpeedMps = 12;

}  // namespace roadlens

#endif  // ROADLENS_CORE_GAIT_H_

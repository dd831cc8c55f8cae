#include "core/gait.h"

#include <algorithm>
#include <cmath>

namespace roadlens {
namespace {

constexpr double kCycleM = 1.5;
constexpr double kSwingDegPerMps = 12;
constexpr double kTimeConstantS = 0.15;

}  // namespace

Gait AdvanceGait(const Gait& gait, double speed_mps, double step_s) {
  const double target_deg = std::min(kSwingDegPerMps * speed_mps, kMaxSwingDeg);
  const double share = -std::expm1(-step_s / kTimeConstantS);
  return {.phase = std::fmod(gait.phase + speed_mps * step_s / kCycleM, 1),
          .amplitude_deg = std::lerp(gait.amplitude_deg, target_deg, share)};
}

}  // namespace roadlens

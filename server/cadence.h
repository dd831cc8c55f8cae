#ifndef ROADLENS_SERVER_CADENCE_H_
#define ROADLENS_SERVER_CADENCE_H_

#include <cstdint>
#include <optional>

#include "core/snapshot.h"

namespace roadlens::server {

struct Exposure {
  double ev100 = 0;
  double time_s = 0;  // Of the image that had it.
};

// What is remembered of a camera that has fired: when it fires next, and the
// exposure that it adapts from.
struct Cadence {
  double first_time_s = 0;  // Of its first shot.
  uint64_t frame = 0;       // The rest are of its last shot.
  double time_s = 0;
  std::optional<Exposure> exposure;
  std::optional<Exposure> previous_exposure;  // What that shot adapted from.

  // False if the world has been reset to before the last shot.
  bool Precedes(const Snapshot& now) const {
    return frame <= now.frame && time_s <= now.time_s;
  }

  // A camera fires at the first tick of each period from its first shot on, so
  // its mean rate is exact even where ticks do not divide the period. A tick
  // that is sent again fires again.
  bool IsDue(const Snapshot& now, double period_s) const;

  const std::optional<Exposure>& ExposureBefore(const Snapshot& now) const {
    return now.frame == frame ? previous_exposure : exposure;
  }
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_CADENCE_H_

#include "server/cadence.h"

#include <cmath>

namespace roadlens::server {

bool Cadence::IsDue(const Snapshot& now, double period_s) const {
  // Simulators sum their steps, so a tick meant for 0.3 s may come just before.
  constexpr double kSlackS = 1e-6;
  if (now.frame == frame || period_s <= kSlackS) return true;
  const auto periods = [&](double at_s) {
    return std::floor((at_s - first_time_s + kSlackS) / period_s);
  };
  return periods(now.time_s) > periods(time_s);
}

}  // namespace roadlens::server

#include "server/cadence.h"

#include <algorithm>
#include <cmath>

namespace roadlens::server {

bool Cadence::IsDue(const Snapshot& now, double period_s) const {
  // Simulators sum their steps, often in float32, so a tick meant for 0.3 s may
  // come just before it.
  const double slack_s = std::max(1e-6, 0.01 * now.step_s);
  if (now.frame == frame || period_s <= slack_s) return true;
  const auto periods = [&](double at_s) {
    return std::floor((at_s - first_time_s + slack_s) / period_s);
  };
  return periods(now.time_s) > periods(time_s);
}

}  // namespace roadlens::server

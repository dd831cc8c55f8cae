#include "server/edit_totals.h"

#include "core/status.h"
#include "server/errors.h"

namespace roadlens::server {

absl::Status EditTotals::Claim(int64_t bytes, int64_t& claimed) {
  for (const Limit& limit :
       {limits_.world_texture_bytes, limits_.texture_bytes}) {
    RETURN_IF_ERROR(CheckSize("bytes of edited textures", bytes, limit));
  }
  const std::lock_guard lock(mutex_);
  if (claimed_bytes_ + bytes - claimed > limits_.texture_bytes.value)
    return Full("bytes of edited textures", limits_.texture_bytes);
  claimed_bytes_ += bytes - claimed;
  claimed = bytes;
  return absl::OkStatus();
}

void EditTotals::Add(const render::OverrideStats& before,
                     const render::OverrideStats& after) {
  using Stats = render::OverrideStats;
  const std::lock_guard lock(mutex_);
  for (uint64_t Stats::*figure :
       {&Stats::mask_hits, &Stats::mask_rebuilds, &Stats::override_rebuilds,
        &Stats::bytes_copied, &Stats::overrides, &Stats::masks,
        &Stats::bytes_held}) {
    stats_.*figure = stats_.*figure + after.*figure - before.*figure;
  }
}

render::OverrideStats EditTotals::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

}  // namespace roadlens::server

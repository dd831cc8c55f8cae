#include "server/edit_totals.h"

#include "core/status.h"
#include "render/edits/override_cache.h"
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
  const auto change = [&](uint64_t render::OverrideStats::*figure) {
    return static_cast<int64_t>(after.*figure - before.*figure);
  };
  using Own = render::OverrideStats;
  const std::lock_guard lock(mutex_);
  stats_.mask_hits += change(&Own::mask_hits);
  stats_.mask_rebuilds += change(&Own::mask_rebuilds);
  stats_.override_rebuilds += change(&Own::override_rebuilds);
  stats_.bytes_copied += change(&Own::bytes_copied);
  stats_.overrides += change(&Own::overrides);
  stats_.masks += change(&Own::masks);
  stats_.bytes_held += change(&Own::bytes_held);
}

EditStats EditTotals::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

}  // namespace roadlens::server

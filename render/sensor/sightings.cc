#include "render/sensor/sightings.h"

namespace roadlens::render {

void Sightings::Add(std::span<const Sighting> parts) {
  const std::lock_guard lock(mutex_);
  for (const Sighting& part : parts) {
    const auto [held, is_new] = by_id_.try_emplace(part.id, part);
    if (!is_new) held->second.Join(part);
  }
}

std::vector<Sighting> Sightings::Finish() {
  std::vector<Sighting> sightings;
  sightings.reserve(by_id_.size());
  for (const auto& [id, sighting] : by_id_) sightings.push_back(sighting);
  std::ranges::sort(sightings, {}, &Sighting::id);
  return sightings;
}

}  // namespace roadlens::render

#include "render/sensor/sightings.h"

namespace roadlens::render {

void Sightings::Add(std::span<const Sighting> parts) {
  const std::lock_guard lock(mutex_);
  parts_.insert(parts_.end(), parts.begin(), parts.end());
}

std::vector<Sighting> Sightings::Finish() {
  std::ranges::sort(parts_, {}, &Sighting::id);
  std::vector<Sighting> sightings;
  for (const Sighting& part : parts_) {
    if (!sightings.empty() && sightings.back().id == part.id) {
      sightings.back().Join(part);
    } else {
      sightings.push_back(part);
    }
  }
  return sightings;
}

}  // namespace roadlens::render

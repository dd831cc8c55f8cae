#ifndef ROADLENS_RENDER_SENSOR_SIGHTINGS_H_
#define ROADLENS_RENDER_SENSOR_SIGHTINGS_H_

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "render/image/rect.h"

namespace roadlens::render {

// The pixels that hold one instance id.
struct Sighting {
  uint32_t id = 0;
  int pixels = 0;
  Rect box;
  int draw = 0;  // The first of the draws that they show.

  void Join(const Sighting& other) {
    pixels += other.pixels;
    box = Union(box, other.box);
    draw = std::min(draw, other.draw);
  }
};

// Gathers what each tile of an image shows.
class Sightings {
 public:
  // Thread-safe.
  void Add(std::span<const Sighting> parts);
  // One for each id, by id.
  std::vector<Sighting> Finish();

 private:
  std::mutex mutex_;
  absl::flat_hash_map<uint32_t, Sighting> by_id_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_SIGHTINGS_H_

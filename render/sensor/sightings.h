#ifndef ROADLENS_RENDER_SENSOR_SIGHTINGS_H_
#define ROADLENS_RENDER_SENSOR_SIGHTINGS_H_

#include <cstdint>
#include <mutex>
#include <vector>

#include "render/image/rect.h"
#include "render/raster/visibility.h"

namespace roadlens::render {

// The pixels that hold one instance id.
struct Sighting {
  uint32_t id = 0;
  int pixels = 0;
  Rect box;

  void Join(const Sighting& other) {
    pixels += other.pixels;
    box = Union(box, other.box);
  }
};

// Tallies instance ids tile by tile, while each tile is still in cache.
class SightingCounter {
 public:
  // Thread-safe.
  void AddTile(const Visibility& visibility, const Rect& tile);
  // One for each id but 0, by id.
  std::vector<Sighting> Finish();

 private:
  std::mutex mutex_;
  std::vector<Sighting> parts_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_SIGHTINGS_H_

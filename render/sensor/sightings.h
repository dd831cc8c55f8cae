#ifndef ROADLENS_RENDER_SENSOR_SIGHTINGS_H_
#define ROADLENS_RENDER_SENSOR_SIGHTINGS_H_

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "render/image/rect.h"

namespace roadlens::render {

// The pixels that hold one instance id.
struct Sighting {
  uint32_t id = 0;
  int pixels = 0;
  Rect box;
};

// Tallies an instance image tile by tile, while each tile is still in cache.
class SightingCounter {
 public:
  // `instances` has unpadded rows.
  SightingCounter(std::span<const uint32_t> instances, int width)
      : instances_(instances), width_(width) {}

  // Thread-safe. The tile is at most kMaxTileWidth wide.
  void AddTile(const Rect& tile);
  // One for each id but 0, by id.
  std::vector<Sighting> Finish();

 private:
  std::span<const uint32_t> instances_;
  int width_;
  std::mutex mutex_;
  std::vector<Sighting> parts_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_SIGHTINGS_H_

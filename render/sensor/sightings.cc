#include "render/sensor/sightings.h"

#include <algorithm>
#include <array>
#include <bit>

#include "render/raster/rasterizer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/sensor/sightings.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/image/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Writes the end of each run of equal ids, and returns how many there are.
int FindRunEnds(const uint32_t* ids, int count, int32_t* ends) {
  const auto* values = reinterpret_cast<const int32_t*>(ids);
  int runs = 0;
  int x = 0;
  for (; x + kLanes < count; x += kLanes) {
    unsigned differs =
        Bits(hn::Not(Equal(Load(values + x), Load(values + x + 1))));
    for (; differs != 0; differs &= differs - 1)
      ends[runs++] = x + 1 + std::countr_zero(differs);
  }
  for (; x + 1 < count; ++x) {
    ends[runs] = x + 1;
    runs += ids[x] != ids[x + 1];
  }
  ends[runs] = count;
  return runs + 1;
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

namespace {

HWY_EXPORT(FindRunEnds);

// Adds `part` to the sighting at `at` if that has its id, or else to the end.
// Returns where it went.
inline size_t Join(const Sighting& part, size_t at,
                   std::vector<Sighting>& sightings) {
  if (at < sightings.size() && sightings[at].id == part.id) {
    sightings[at].pixels += part.pixels;
    sightings[at].box = Union(sightings[at].box, part.box);
    return at;
  }
  sightings.push_back(part);
  return sightings.size() - 1;
}

}  // namespace

void SightingCounter::AddTile(const Rect& tile) {
  std::vector<Sighting> found;
  // Where in `found` an id last was, by its low bits.
  std::array<size_t, 128> recent{};
  std::array<int32_t, kMaxTileWidth> ends;
  for (int y = tile.y0; y < tile.y1; ++y) {
    const uint32_t* ids =
        &instances_[static_cast<size_t>(y) * width_ + tile.x0];
    const int runs =
        HWY_DYNAMIC_DISPATCH(FindRunEnds)(ids, tile.width(), ends.data());
    for (int run = 0, x = 0; run < runs; x = ends[run++]) {
      size_t& at = recent[ids[x] % recent.size()];
      at = Join(
          {ids[x], ends[run] - x, {tile.x0 + x, y, tile.x0 + ends[run], y + 1}},
          at, found);
    }
  }
  const std::lock_guard lock(mutex_);
  parts_.insert(parts_.end(), found.begin(), found.end());
}

std::vector<Sighting> SightingCounter::Finish() {
  std::ranges::sort(parts_, {}, &Sighting::id);
  std::vector<Sighting> sightings;
  for (const Sighting& part : parts_) {
    if (part.id != 0) Join(part, sightings.size() - 1, sightings);
  }
  return sightings;
}

}  // namespace roadlens::render
#endif

#include "render/sensor/sightings.h"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/sensor/sightings.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/image/lanes-inl.h"
#include "render/sensor/slots-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Appends the runs of each id in `tile`, joined where that is easy.
void FindSightings(const Visibility& visibility, const Rect& tile,
                   std::vector<Sighting>& found) {
  const int32_t* objects = visibility.slots().column(SlotTable::kObjectId);
  // Where in `found` an id last was, by its low bits.
  std::array<uint32_t, 64> recent{};
  for (int y = tile.y0; y < tile.y1; ++y) {
    const int32_t* ids = visibility.ids().Row(y);
    for (int x = tile.x0; x < tile.x1; x += kLanes) {
      const I object = LookUp(objects, ids + x);
      const M none = Equal(object, SplatInt(0));
      if (All(none)) continue;
      const M inside = Less(LaneIndex(), SplatInt(tile.x1 - x));
      ForEachKey(object, hn::AndNot(none, inside),
                 [&](uint32_t id, M lanes) HWY_ATTR {
                   const unsigned bits = Bits(lanes);
                   const Sighting part{
                       id,
                       std::popcount(bits),
                       {x + std::countr_zero(bits), y,
                        x + static_cast<int>(std::bit_width(bits)), y + 1}};
                   uint32_t& at = recent[id % recent.size()];
                   if (at < found.size() && found[at].id == id) {
                     found[at].Join(part);
                   } else {
                     at = found.size();
                     found.push_back(part);
                   }
                 });
    }
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(FindSightings);

void SightingCounter::AddTile(const Visibility& visibility, const Rect& tile) {
  std::vector<Sighting> found;
  HWY_DYNAMIC_DISPATCH(FindSightings)(visibility, tile, found);
  const std::lock_guard lock(mutex_);
  parts_.insert(parts_.end(), found.begin(), found.end());
}

std::vector<Sighting> SightingCounter::Finish() {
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
#endif

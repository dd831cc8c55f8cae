#include "render/sensor/labels.h"

#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/sensor/labels.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/sensor/slots-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

// Calls write(i, to) for each vector of an unpadded row. The last one goes
// through a copy, as another tile owns what follows it.
template <typename T, typename Write>
HWY_INLINE void WriteRow(T* row, int count, Write write) {
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) write(i, row + i);
  if (i < count) {
    std::array<T, kLanes> rest;
    write(i, rest.data());
    std::memcpy(row + i, rest.data(), (count - i) * sizeof(T));
  }
}

void WriteDepthRow(const Visibility& visibility, const Rect& tile, int y,
                   bool along_ray, float* row_m) {
  const int32_t* ids = &visibility.ids().At(tile.x0, y);
  const float* nearness = &visibility.nearness().At(tile.x0, y);
  const bool converts = along_ray == visibility.is_pinhole();
  alignas(64) std::array<std::array<float, kMaxTileWidth>, 3> rays;
  if (converts) {
    visibility.lens().UnprojectRow(
        tile.x0, y, tile.width(),
        {rays[0].data(), rays[1].data(), rays[2].data()});
  }
  WriteRow(row_m, tile.width(), [&](int i, float* to) HWY_ATTR {
    F depth_m = 1.0F / Load(nearness + i);
    if (converts)
      depth_m =
          along_ray ? depth_m / Load(&rays[2][i]) : depth_m * Load(&rays[2][i]);
    const M empty =
        Less(Load(ids + i), SplatInt(kFirstDrawSlot << kTriangleBits));
    Store(Select(empty, Splat(kFarM), Min(depth_m, kFarM)), to);
  });
}

}  // namespace

void WriteLabels(const Visibility& visibility, const Rect& tile,
                 const LabelImages& images) {
  const int32_t* tags = visibility.slots().column(SlotTable::kTag);
  const int32_t* objects = visibility.slots().column(SlotTable::kObjectId);
  const hn::Rebind<uint8_t, IntTag> bytes;
  for (int y = tile.y0; y < tile.y1; ++y) {
    const size_t at =
        static_cast<size_t>(y) * visibility.lens().width() + tile.x0;
    const int32_t* ids = &visibility.ids().At(tile.x0, y);
    if (!images.tags.empty()) {
      WriteRow(
          &images.tags[at], tile.width(), [&](int i, uint8_t* to) HWY_ATTR {
            hn::StoreU(hn::DemoteTo(bytes, LookUp(tags, ids + i)), bytes, to);
          });
    }
    if (!images.instances.empty()) {
      WriteRow(&images.instances[at], tile.width(),
               [&](int i, uint32_t* to) HWY_ATTR {
                 Store(LookUp(objects, ids + i),
                       reinterpret_cast<int32_t*>(to));
               });
    }
    if (!images.valid.empty()) {
      WriteRow(
          &images.valid[at], tile.width(), [&](int i, uint8_t* to) HWY_ATTR {
            const M outside = Equal(Load(ids + i), SplatInt(kOutsideLensId));
            hn::StoreU(
                hn::DemoteTo(bytes, Select(outside, SplatInt(0), SplatInt(1))),
                bytes, to);
          });
    }
    if (!images.depth_m.empty())
      WriteDepthRow(visibility, tile, y, images.depth_along_ray,
                    &images.depth_m[at]);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(WriteLabels);
void WriteLabels(const Visibility& visibility, const Rect& tile,
                 const LabelImages& images) {
  HWY_DYNAMIC_DISPATCH(WriteLabels)(visibility, tile, images);
}

}  // namespace roadlens::render
#endif

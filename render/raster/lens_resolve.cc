#include "render/raster/lens_resolve.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "render/image/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/raster/lens_resolve.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/lanes-inl.h"
#include "render/image/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

// Nearness along a unit optical ray, within the triangle's own range: a ray may
// pass just beyond the edge of the triangle that its face pixel shows.
struct RayPlane {
  int32_t id = kSkyId;
  Vec3f plane{0};
  float least = 1 / kFarM;
  float most = 1 / kFarM;
};

RayPlane MakeRayPlane(const Visibility& visibility, const Mat3f& to_optical,
                      int32_t id) {
  if (!IsSurface(id)) return {.id = id};
  const Hit hit = visibility.Lookup(id);
  const Vec3f a = visibility.FromEye(hit, 0);
  const Vec3f b = visibility.FromEye(hit, 1);
  const Vec3f c = visibility.FromEye(hit, 2);
  const Vec3f normal = glm::cross(b - a, c - a);
  const Vec3f closest = glm::clamp(Vec3f(0), glm::min(a, glm::min(b, c)),
                                   glm::max(a, glm::max(b, c)));
  // The ground goes on past a triangle's edge, so its plane holds farther out.
  const bool is_ground = hit.meshlet.material->wetting != Wetting::kNone &&
                         normal.z * normal.z > 0.5F * glm::dot(normal, normal);
  const float slack = is_ground ? 1.5F : 1;
  const float far_m =
      std::sqrt(std::max({glm::dot(a, a), glm::dot(b, b), glm::dot(c, c)}));
  const float offset = glm::dot(normal, a);
  return {.id = id,
          .plane = offset == 0 ? Vec3f(0) : to_optical * normal / offset,
          .least = 1 / std::min(far_m * slack, kFarM),
          .most = 1 / std::clamp(glm::length(closest) / slack, kNearM, kFarM)};
}

void CopyIds(const Lens& lens, std::span<const std::vector<SamplePlanes>> faces,
             const Rect& tile, std::span<SamplePlanes> output) {
  const I coordinate = SplatInt((1 << 14) - 1);
  for (int y = tile.y0; y < tile.y1; ++y) {
    PrefetchRow(lens.sources(), tile, y + 4);
    PrefetchRow(output[0].nearness, tile, y);
    for (const SamplePlanes& planes : output)
      PrefetchRow(planes.ids, tile, y + 4);
    for (int x = tile.x0; x < PaddedWidth(tile.x1); x += kLanes) {
      const I source = Load(&lens.sources().At(x, y));
      const M seen =
          hn::AndNot(Less(source, SplatInt(0)),
                     Less(LaneIndex() + SplatInt(x), SplatInt(tile.x1)));
      for (size_t sample = 0; sample < output.size(); ++sample) {
        I ids = SplatInt(kOutsideLensId);
        ForEachKey(
            hn::ShiftRight<28>(source), seen, [&](int face, M lanes) HWY_ATTR {
              const Plane<int32_t>& from = faces[face][sample].ids;
              const I at = (hn::ShiftRight<14>(source) & coordinate) *
                               SplatInt(from.stride()) +
                           (source & coordinate);
              ids = Select(lanes,
                           Gather(from.Row(0), Select(lanes, at, SplatInt(0))),
                           ids);
            });
        Store(ids, &output[sample].ids.At(x, y));
      }
    }
  }
}

}  // namespace

HWY_FLATTEN void ResolveLensTile(
    const Visibility& visibility,
    std::span<const std::vector<SamplePlanes>> faces, const Rect& tile,
    std::span<SamplePlanes> output) {
  CopyIds(visibility.lens(), faces, tile, output);
  const Mat3f to_optical(WorldToOptical(visibility.pose()));
  std::array<RayPlane, 256> cache;
  alignas(64) std::array<std::array<float, kResolveTileWidth>, 3> rays;
  for (int y = tile.y0; y < tile.y1; ++y) {
    visibility.lens().UnprojectRow(
        tile.x0, y, tile.width(),
        {rays[0].data(), rays[1].data(), rays[2].data()});
    const int32_t* ids = &output[0].ids.At(tile.x0, y);
    float* row = &output[0].nearness.At(tile.x0, y);
    for (int i = 0; i < PaddedWidth(tile.width()); i += kLanes) {
      const F3 ray{Load(&rays[0][i]), Load(&rays[1][i]), Load(&rays[2][i])};
      F nearness = Splat(0);
      ForEachKey(Load(ids + i), AllLanes(), [&](int32_t id, M lanes) HWY_ATTR {
        RayPlane& entry = cache[static_cast<uint32_t>(id) * 0x9e3779b1U >> 24];
        if (entry.id != id) entry = MakeRayPlane(visibility, to_optical, id);
        nearness =
            Select(lanes, Clamp(Dot(ray, entry.plane), entry.least, entry.most),
                   nearness);
      });
      Store(nearness, row + i);
    }
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(ResolveLensTile);
void ResolveLensTile(const Visibility& visibility,
                     std::span<const std::vector<SamplePlanes>> faces,
                     const Rect& tile, std::span<SamplePlanes> output) {
  HWY_DYNAMIC_DISPATCH(ResolveLensTile)(visibility, faces, tile, output);
}

}  // namespace roadlens::render
#endif

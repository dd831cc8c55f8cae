#include "render/raster/lens_resolve.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "render/image/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/raster/lens_resolve.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/lanes-inl.h"
#include "render/lens/point_row-inl.h"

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

// The plane under each column of a tile's current row. Most pixels show the
// same triangle as the one above, so a row has few to change and no branch to
// guess.
class ColumnPlanes {
 public:
  explicit ColumnPlanes(const Visibility& visibility)
      : visibility_(visibility),
        to_optical_(WorldToOptical(visibility.pose())) {
    ids_.fill(-1);
  }

  void Update(const int32_t* ids, int count) {
    for (int first = 0; first < count; first += 64) {
      uint64_t changed = 0;
      for (int i = first; i < std::min(first + 64, count); i += kLanes) {
        changed |= uint64_t{Bits(hn::Not(Equal(Load(ids + i), Load(&ids_[i]))))}
                   << (i - first);
        Store(Load(ids + i), &ids_[i]);
      }
      for (; changed != 0; changed &= changed - 1) {
        const int i = first + std::countr_zero(changed);
        RayPlane& entry =
            cache_[static_cast<uint32_t>(ids[i]) * 0x9e3779b1U >> 24];
        if (entry.id != ids[i])
          entry = MakeRayPlane(visibility_, to_optical_, ids[i]);
        x_[i] = entry.plane.x;
        y_[i] = entry.plane.y;
        z_[i] = entry.plane.z;
        least_[i] = entry.least;
        most_[i] = entry.most;
      }
    }
  }

  HWY_INLINE F Nearness(F3 ray, int i) const {
    const F nearness = Dot(ray, F3{Load(&x_[i]), Load(&y_[i]), Load(&z_[i])});
    return hn::Min(hn::Max(nearness, Load(&least_[i])), Load(&most_[i]));
  }

 private:
  const Visibility& visibility_;
  Mat3f to_optical_;
  std::array<RayPlane, 256> cache_;
  alignas(64) std::array<int32_t, kResolveTileWidth> ids_;
  std::array<float, kResolveTileWidth> x_, y_, z_, least_, most_;
};

HWY_INLINE I Fetch(const Plane<int32_t>& from, I column, I row, M lanes,
                   I others) {
  const I at =
      Select(lanes, row * SplatInt(from.stride()) + column, SplatInt(0));
  return Select(lanes, Gather(from.Row(0), at), others);
}

// Calls visit(face, lanes) for the faces behind a vector of sources.
template <typename Visit>
HWY_INLINE void ForEachFace(I source, Visit visit) {
  ForEachKey(hn::ShiftRight<28>(source),
             Less(SplatInt(Lens::kNoSource), source), visit);
}

void CopyCenters(const Lens& lens,
                 std::span<const std::vector<SamplePlanes>> faces,
                 const Rect& tile, SamplePlanes& output) {
  const Plane<int32_t>& sources = lens.sources();
  constexpr int kCoordinate = (1 << 14) - 1;
  for (int y = tile.y0; y < tile.y1; ++y) {
    PrefetchRow(sources, tile, y + 8);
    PrefetchRow(output.nearness, tile, y);
    PrefetchRow(output.ids, tile, y + 4);
    for (int x = tile.x0; x < PaddedWidth(tile.x1); x += kLanes) {
      // Gathers wander across a face's rows, which the hardware cannot foresee.
      const int32_t ahead = sources.At(x, std::min(y + 4, tile.y1 - 1));
      if (ahead != Lens::kNoSource) {
        hwy::Prefetch(&faces[ahead >> 28][0].ids.At(ahead & kCoordinate,
                                                    ahead >> 14 & kCoordinate));
      }
      const I source = Load(&sources.At(x, y));
      I ids = SplatInt(kOutsideLensId);
      ForEachFace(source, [&](int face, M lanes) HWY_ATTR {
        ids = Fetch(faces[face][0].ids, source & SplatInt(kCoordinate),
                    hn::ShiftRight<14>(source) & SplatInt(kCoordinate), lanes,
                    ids);
      });
      Store(ids, &output.ids.At(x, y));
    }
  }
}

// Each further sample comes from the face pixel where that sample is nearest to
// the ray. This centres them on the ray rather than on its face pixel, without
// which edges would be jagged. Faces have a margin for it.
void CopySamples(const Lens& lens,
                 std::span<const std::vector<SamplePlanes>> faces,
                 const Rect& tile, int y, PointRow rays,
                 std::span<SamplePlanes> output) {
  // On an extreme face, rounding could still step outside.
  const auto index = [](F at, int count) HWY_ATTR {
    return RoundToInt(Clamp(at, 0, static_cast<float>(count - 1)));
  };
  int last_face = -1;
  Mat3f to_face;
  for (size_t sample = 1; sample < output.size(); ++sample)
    PrefetchRow(output[sample].ids, tile, y + 2);
  for (int x = tile.x0; x < PaddedWidth(tile.x1); x += kLanes) {
    for (SamplePlanes& planes : output.subspan(1))
      Store(SplatInt(kOutsideLensId), &planes.ids.At(x, y));
    ForEachFace(
        Load(&lens.sources().At(x, y)), [&](int face, M lanes) HWY_ATTR {
          if (std::exchange(last_face, face) != face) {
            const auto& [rotation, pinhole] = lens.faces()[face];
            to_face = Mat3(pinhole.fx, 0, 0, 0, pinhole.fy, 0, pinhole.cx - 0.5,
                           pinhole.cy - 0.5, 1) *
                      rotation;
          }
          const F3 point = to_face * Load(rays, x - tile.x0);
          const F column = point.x / point.z;
          const F row = point.y / point.z;
          for (size_t sample = 1; sample < output.size(); ++sample) {
            const Vec2f offset =
                Vec2f(kSampleOffsets[sample][0], kSampleOffsets[sample][1]) /
                float{1 << kSubpixelBits};
            int32_t* ids = &output[sample].ids.At(x, y);
            const Plane<int32_t>& from = faces[face][sample].ids;
            Store(Fetch(from, index(column - offset.x, from.width()),
                        index(row - offset.y, from.height()), lanes, Load(ids)),
                  ids);
          }
        });
  }
}

}  // namespace

HWY_FLATTEN void ResolveLensTile(
    const Visibility& visibility,
    std::span<const std::vector<SamplePlanes>> faces, const Rect& tile,
    std::span<SamplePlanes> output) {
  CopyCenters(visibility.lens(), faces, tile, output[0]);
  ColumnPlanes planes(visibility);
  alignas(64) std::array<std::array<float, kResolveTileWidth>, 3> rays;
  const PointRow ray_row{rays[0].data(), rays[1].data(), rays[2].data()};
  for (int y = tile.y0; y < tile.y1; ++y) {
    visibility.lens().UnprojectRow(tile.x0, y, tile.width(), ray_row);
    if (output.size() > 1)
      CopySamples(visibility.lens(), faces, tile, y, ray_row, output);
    const int count = PaddedWidth(tile.width());
    planes.Update(&output[0].ids.At(tile.x0, y), count);
    float* row = &output[0].nearness.At(tile.x0, y);
    for (int i = 0; i < count; i += kLanes)
      Store(planes.Nearness(Load(ray_row, i), i), row + i);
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

#include "render/sensor/normals.h"

#include <array>
#include <cstring>

#include "core/sweep.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/sensor/normals.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/image/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

namespace {

Vec3f FaceNormal(const Visibility& visibility, const Mat3f& to_optical,
                 int32_t id) {
  if (!IsSurface(id)) return Vec3f(0);
  const Hit hit = visibility.Lookup(id);
  // Edges are taken in the model's frame, where they lose no precision.
  const auto edge = [&](int corner) {
    return hit.draw.instance->placement.basis *
           (hit.draw.mesh->Position(hit.vertices[corner]) -
            hit.draw.mesh->Position(hit.vertices[0]));
  };
  const Vec3f to_eye = -visibility.FromEye(hit, 0);
  const Vec3f area = glm::cross(edge(1), edge(2));
  if (glm::dot(area, area) == 0) return to_optical * glm::normalize(to_eye);
  return to_optical * glm::normalize(glm::dot(area, to_eye) < 0 ? -area : area);
}

}  // namespace

void WriteNormals(const Visibility& visibility, const Rect& tile,
                  std::span<float> normals) {
  const Mat3f to_optical(WorldToOptical(visibility.pose()));
  struct Entry {
    int32_t id = kSkyId;
    Vec3f normal{0};
  };
  std::array<Entry, 256> cache;
  std::array<float, 3 * kCellWidth> row;
  for (int y = tile.y0; y < tile.y1; ++y) {
    for (int i = 0; i < tile.width(); i += kLanes) {
      F3 normal = Splat(Vec3f(0));
      ForEachKey(Load(&visibility.ids().At(tile.x0 + i, y)), AllLanes(),
                 [&](int32_t id, M lanes) HWY_ATTR {
                   Entry& entry =
                       cache[static_cast<uint32_t>(id) * 0x9e3779b1U >> 24];
                   if (entry.id != id)
                     entry = {id, FaceNormal(visibility, to_optical, id)};
                   normal = Select(lanes, Splat(entry.normal), normal);
                 });
      hn::StoreInterleaved3(normal.x, normal.y, normal.z, kF, &row[3 * i]);
    }
    std::memcpy(
        &normals[3 * (static_cast<size_t>(y) * visibility.lens().width() +
                      tile.x0)],
        row.data(), 3 * sizeof(float) * tile.width());
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(WriteNormals);

void WriteNormals(const Visibility& visibility, std::span<float> normals) {
  const TileGrid cells = visibility.cells();
  ParallelSweep(cells.count(), [&](int cell, int /*worker*/) {
    HWY_DYNAMIC_DISPATCH(WriteNormals)(visibility, cells.Tile(cell), normals);
  });
}

}  // namespace roadlens::render
#endif

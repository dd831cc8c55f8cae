#include "render/raster/clip.h"

#include <glm/matrix.hpp>

namespace roadlens::render {

ClippedPolygon ClipTriangle(const std::array<Vec3f, 3>& triangle,
                            bool orthographic, const Projection& projection,
                            std::span<const ClipPlane> cuts) {
  constexpr int kFirstCut = 5;
  std::array<ClipPlane, kMaxClipPlanes> projected;
  for (size_t i = 0; i < cuts.size(); ++i) {
    const Vec3 normal = cuts[i].normal * glm::inverse(Mat3(projection.linear));
    projected[i] = {normal, cuts[i].offset_m +
                                glm::dot(cuts[i].normal, projection.anchor_m) -
                                glm::dot(normal, Vec3(projection.offset))};
  }
  // Not negative inside plane 0, the near plane; 1 to 4, the guard band; and
  // then the cuts.
  const auto margin = [&](int plane, const Vec3& point) {
    if (plane >= kFirstCut) {
      const ClipPlane& cut = projected[plane - kFirstCut];
      return glm::dot(cut.normal, point) + cut.offset_m;
    }
    if (plane == 0) return point.z - kNearM;
    const double along = point[(plane - 1) / 2];
    return kGuardBandPx * (orthographic ? 1 : point.z) +
           (plane % 2 == 0 ? along : -along);
  };
  using Corners = std::array<Vec3, ClippedPolygon::kCapacity>;
  Corners corners = {Vec3(triangle[0]), Vec3(triangle[1]), Vec3(triangle[2])};
  Corners kept;
  int count = 3;
  for (int plane = orthographic ? 1 : 0;
       plane < kFirstCut + std::ssize(cuts) && count > 0; ++plane) {
    int kept_count = 0;
    for (int i = 0, before = count - 1;
         i < count && kept_count + 2 <= ClippedPolygon::kCapacity;
         before = i++) {
      const bool is_inside = margin(plane, corners[i]) >= 0;
      if (is_inside != (margin(plane, corners[before]) >= 0)) {
        // Always from the inside out, so that both triangles round alike.
        const Vec3& inside = corners[is_inside ? i : before];
        const Vec3& outside = corners[is_inside ? before : i];
        const double depth = margin(plane, inside);
        kept[kept_count++] =
            inside +
            (outside - inside) * (depth / (depth - margin(plane, outside)));
      }
      if (is_inside) kept[kept_count++] = corners[i];
    }
    count = kept_count;
    for (int i = 0; i < count; ++i) corners[i] = kept[i];
  }
  ClippedPolygon polygon{.count = count};
  for (int i = 0; i < count; ++i) {
    for (int axis = 0; axis < 3; ++axis)
      polygon.corners[axis][i] = static_cast<float>(corners[i][axis]);
  }
  return polygon;
}

}  // namespace roadlens::render

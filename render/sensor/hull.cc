#include "render/sensor/hull.h"

#include <algorithm>
#include <cmath>

namespace roadlens::render {

namespace {

// In the frame of the object's 3D box.
Bounds LocalBounds(const SceneObject& object, std::span<const Draw> draws,
                   std::span<const int32_t> chosen) {
  constexpr double kMarginM = 0.005;
  const Pose to_box = Inverse(object.box_pose);
  Bounds bounds_m;
  for (const int32_t index : chosen) {
    const Placement& placement = draws[index].instance->placement;
    const Boundsf& mesh_m = draws[index].mesh->bounds_m;
    const Mat3 basis = to_box.rotation * Mat3(placement.basis);
    const Vec3 center_m =
        to_box * placement.position_m + basis * Vec3(mesh_m.center());
    const Vec3 reach_m = TurnedExtent(basis, Vec3(mesh_m.extent())) + kMarginM;
    bounds_m.Add({center_m - reach_m, center_m + reach_m});
  }
  // People and vehicles stand on their box's floor, though the box of a turned
  // wheel dips below it. Staying just above keeps the road out of the hull.
  if (object.tag >= Tag::kPedestrian && object.tag <= Tag::kBicycle) {
    bounds_m.min.z = std::max(bounds_m.min.z, kMarginM - object.box_extent_m.z);
  }
  return bounds_m;
}

}  // namespace

Hull MakeHull(const View& view, const SceneObject& object,
              std::span<const Draw> draws, std::span<const int32_t> chosen) {
  const Bounds bounds_m = LocalBounds(object, draws, chosen);
  const Vec3 eye_m = Inverse(object.box_pose) * view.eye_m;
  const Mat3 axes = view.world_to_view * object.box_pose.rotation;
  const Vec3 depth_axis = glm::transpose(axes)[2];
  const double far_m = glm::dot(depth_axis, bounds_m.center() - eye_m) +
                       glm::dot(glm::abs(depth_axis), bounds_m.extent());
  Hull hull{.least_nearness = 1 / std::max(static_cast<float>(far_m), kNearM)};
  hull.entries.fill({0, 0, 1 / kNearM});
  hull.exits.fill({0, 0, hull.least_nearness});
  const Vec2 middle = view.pinhole.FromPixel(
      Vec2(view.pinhole.width, view.pinhole.height) / 2.0);
  for (int side = 0; side < 6; ++side) {
    const int axis = side / 2;
    const bool upper = side % 2 == 1;
    const double distance_m =
        (upper ? bounds_m.max : bounds_m.min)[axis] - eye_m[axis];
    // Leaving a side out only widens the hull.
    if (std::abs(distance_m) < 1e-3) continue;
    const Vec3 plane = axes[axis] / distance_m;
    ((distance_m > 0) == upper ? hull.exits[side] : hull.entries[axis]) =
        Vec3(plane.x / view.pinhole.fx, plane.y / view.pinhole.fy,
             glm::dot(plane, Vec3(middle, 1)));
  }
  return hull;
}

}  // namespace roadlens::render

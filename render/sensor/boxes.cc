#include "render/sensor/boxes.h"

#include <algorithm>
#include <array>

#include "render/sensor/occlusion.h"

namespace roadlens::render {

namespace {

const SceneObject* FindObject(const Environment& environment, uint32_t id) {
  for (const Scene* scene : environment.scenes) {
    if (const SceneObject* object = scene->FindObject(id)) return object;
  }
  return nullptr;
}

ObjectLabel ToLabel(const SceneObject& object, const Snapshot& snapshot) {
  ObjectLabel label{object.id, object.tag, object.signal_id, object.signal_type,
                    object.signal_subtype};
  if (object.tag == Tag::kTrafficLight && snapshot.signals != nullptr &&
      static_cast<size_t>(object.signal) < snapshot.signals->size()) {
    label.signal_state = (*snapshot.signals)[object.signal];
  }
  return label;
}

// Calls visit(from, to) on the twelve edges of the 3D box.
template <typename Visit>
void ForEachEdge(const ObjectBox& box, Visit visit) {
  std::array<Vec3, 8> corners;
  for (int i = 0; i < 8; ++i) {
    corners[i] = box.center_m +
                 box.axes * (box.extent_m *
                             (2.0 * Vec3(i & 1, i >> 1 & 1, i >> 2) - 1.0));
  }
  for (int i = 0; i < 8; ++i) {
    for (const int bit : {1, 2, 4}) {
      if ((i & bit) == 0) visit(corners[i], corners[i | bit]);
    }
  }
}

using Bounds2 = BoundsOf<Vec2>;

// A pinhole keeps edges straight, so their ends at the near plane or beyond it
// bound them.
void AddStraightEdges(const Lens& lens, const ObjectBox& box,
                      Bounds2& full_px) {
  ForEachEdge(box, [&](Vec3 near, Vec3 far) {
    if (near.z > far.z) std::swap(near, far);
    if (far.z <= kNearM) return;
    if (near.z < kNearM)
      near = glm::mix(near, far, (kNearM - near.z) / (far.z - near.z));
    full_px.Add(*lens.Project(near));
    full_px.Add(*lens.Project(far));
  });
}

// Follows edges that the lens bends. Returns the share of them that it cannot
// project.
double AddCurvedEdges(const Lens& lens, const ObjectBox& box,
                      Bounds2& full_px) {
  constexpr int kPerEdge = 16;
  constexpr int kPoints = 12 * kPerEdge;
  std::array<float, kPoints> x, y, z;
  int count = 0;
  ForEachEdge(box, [&](const Vec3f& from, const Vec3f& to) {
    for (int i = 0; i < kPerEdge; ++i, ++count) {
      const Vec3f point =
          glm::mix(from, to, static_cast<float>(i) / (kPerEdge - 1));
      x[count] = point.x;
      y[count] = point.y;
      z[count] = point.z;
    }
  });
  lens.ProjectRow(kPoints, {x.data(), y.data(), z.data()});
  for (int i = 0; i < kPoints; ++i) {
    if (z[i] != 0) full_px.Add(Vec2(x[i], y[i]));
  }
  return static_cast<double>(std::ranges::count(z, 0.0F)) / kPoints;
}

void SetFullBox(const Visibility& visibility, ObjectBox& box) {
  const Lens& lens = visibility.lens();
  // A walker's limbs swing outside its 3D box.
  Bounds2 full_px{Vec2(box.visible_box.x0, box.visible_box.y0) + 0.5,
                  Vec2(box.visible_box.x1, box.visible_box.y1) - 0.5};
  double unprojected = 0;
  if (visibility.is_pinhole()) {
    AddStraightEdges(lens, box, full_px);
  } else {
    unprojected = AddCurvedEdges(lens, box, full_px);
  }
  box.full_min_px = full_px.min;
  box.full_max_px = full_px.max;
  const Vec2 size_px = full_px.max - full_px.min;
  const Vec2 cut_px =
      glm::max(-full_px.min, 0.0) +
      glm::max(full_px.max - Vec2(lens.width(), lens.height()), 0.0);
  const Vec2 kept = 1.0 - cut_px / glm::max(size_px, 1e-9);
  box.truncation = 1 - kept.x * kept.y * (1 - unprojected);
}

}  // namespace

std::vector<ObjectBox> MeasureBoxes(const Visibility& visibility,
                                    const Environment& environment,
                                    std::span<const Sighting> sightings) {
  std::vector<const SceneObject*> objects;
  const Mat3 to_optical = WorldToOptical(visibility.pose());
  const Vec3& eye_m = visibility.pose().position_m;
  std::vector<ObjectBox> boxes;
  boxes.reserve(sightings.size());
  for (const auto& [id, pixels, visible_box, draw] : sightings) {
    const SceneObject* object = FindObject(environment, id);
    if (object == nullptr) continue;
    objects.push_back(object);
    const Pose& pose = object->box_pose;
    boxes.push_back({.label = ToLabel(*object, environment.snapshot),
                     .visible_box = visible_box,
                     .visible_pixels = pixels,
                     .center_m = to_optical * (pose.position_m - eye_m),
                     .axes = to_optical * pose.rotation,
                     .extent_m = object->box_extent_m,
                     .fog_transmittance = FogTransmittance(
                         environment.fog, eye_m, pose.position_m)});
    SetFullBox(visibility, boxes.back());
  }
  const std::vector<int> hidden = CountHiddenPixels(visibility, objects);
  for (size_t i = 0; i < boxes.size(); ++i) {
    boxes[i].occlusion =
        static_cast<double>(hidden[i]) / (hidden[i] + boxes[i].visible_pixels);
  }
  return boxes;
}

std::vector<ObjectLabel> ListScenery(const Visibility& visibility,
                                     const Environment& environment,
                                     std::span<const Sighting> sightings) {
  std::vector<ObjectLabel> labels;
  for (const Sighting& sighting : sightings) {
    if (sighting.id < kFirstSceneryId) continue;
    const SceneObject* object = FindObject(environment, sighting.id);
    labels.push_back(
        object != nullptr
            ? ToLabel(*object, environment.snapshot)
            : ObjectLabel{sighting.id,
                          visibility.draws()[sighting.draw].instance->tag});
  }
  return labels;
}

}  // namespace roadlens::render

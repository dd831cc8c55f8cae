#include "render/town/signals.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "core/pose.h"
#include "map/map.h"
#include "map/surface.h"
#include "render/town/signals_models.h"

namespace roadlens::render {
namespace {

using map::SignalKind;

// Heights are those of lower edges.
constexpr double kPlateHeightM = 2.1;
constexpr double kPoleHeadHeightM = 2.5;
constexpr double kHighestPoleHeadM = 3.6;
constexpr double kArmHeadHeightM = 5.1;
constexpr double kLongestArmM = 6.5;
constexpr double kArmShortfallM = 2;
constexpr double kFootingM = 0.6;  // Posts go this far into sloping ground.
constexpr double kPostRadiusM = 0.04;
constexpr double kMastRadiusM = 0.11;

using PlateModels = std::map<std::pair<SignalKind, int>, const Model*>;

// Adds the parts of one signal. Its frame stands at its foot and faces +x.
class SignalBuilder {
 public:
  SignalBuilder(const map::Map& map, int index, SceneParts& parts)
      : map_(map),
        signal_(map.signals()[index]),
        index_(index),
        parts_(parts),
        frame_(ToPose({.location_m = signal_.foot_m,
                       .yaw_deg = signal_.facing_yaw_deg})) {}

  void AddTrafficLight() {
    const Model& head = VehicleHeadModel();
    const double half_m = head.levels[0].mesh.bounds_m.extent().z;
    const double given_m = signal_.mount_height_m.value_or(kPoleHeadHeightM);
    const double low_m =
        half_m + (given_m <= kHighestPoleHeadM ? given_m : kPoleHeadHeightM);
    const double high_m = half_m + std::max(given_m, kArmHeadHeightM);
    const double reach_m =
        std::clamp(std::abs(signal_.t_m) - kArmShortfallM, 0.0, kLongestArmM);
    const Vec3 tip_m(0, RoadSide() * reach_m, high_m + 0.15);

    AddTube(MastModel(), {0, 0, -kFootingM}, {0, 0, high_m + 0.3},
            kMastRadiusM);
    AddTube(MastModel(), {0, 0, -kFootingM}, {0, 0, 0.5}, 2 * kMastRadiusM);
    if (reach_m > kMastRadiusM)
      AddTube(MastModel(), {0, 0, high_m - 0.1}, tip_m, 0.075);
    AddFace(head, Tag::kTrafficLight, {0.09, 0, low_m}, Vec3(1), 0);
    AddFace(head, Tag::kTrafficLight, {0.04, tip_m.y, high_m}, Vec3(1), 1);
  }

  void AddPedestrianLight() {
    const double middle_m =
        signal_.mount_height_m.value_or(kPlateHeightM) + 0.3;
    AddTube(PostModel(), {0, 0, -kFootingM}, {0, 0, middle_m + 0.2},
            kPostRadiusM);
    AddFace(PedestrianHeadModel(), Tag::kTrafficLight,
            {kPostRadiusM, 0, middle_m}, Vec3(1), 0);
  }

  void AddSign(PlateModels& plates) {
    const Model*& plate = plates[{signal_.kind, signal_.speed_limit}];
    if (plate == nullptr) {
      plate = parts_.models
                  .emplace_back(std::make_shared<const Model>(
                      BuildPlateModel(signal_.kind, signal_.speed_limit)))
                  .get();
    }
    // Only a blank plate may change its shape.
    const bool blank = signal_.kind == SignalKind::kOtherSign;
    const double width_m =
        signal_.width_m > 0
            ? std::clamp(signal_.width_m, blank ? 0.2 : 0.6, blank ? 4 : 1.2)
            : 0.75;
    const double height_m = blank && signal_.height_m > 0
                                ? std::clamp(signal_.height_m, 0.2, 4.0)
                                : width_m;
    const double middle_m =
        signal_.mount_height_m.value_or(kPlateHeightM) + height_m / 2;
    AddTube(PostModel(), {0, 0, -kFootingM}, {0, 0, middle_m + 0.3 * height_m},
            kPostRadiusM);
    AddFace(*plate, Tag::kTrafficSign, {kPostRadiusM, 0, middle_m},
            {1, width_m, height_m}, 0);
  }

 private:
  // Whether the lanes it governs, or else its road, lie toward +y or -y.
  double RoadSide() const {
    const auto across_m = [&](const Vec3& point_m) {
      return glm::dot(point_m - frame_.position_m, frame_.rotation[1]);
    };
    double sum_m = 0;
    for (const map::GovernedLane& governed : signal_.lanes) {
      const map::CrossSection cut(map_.roads()[governed.lane.road],
                                  governed.lane.section, governed.s_m);
      const map::Lane& lane = map_.network().lane(governed.lane);
      sum_m +=
          across_m(cut.RoadPoint((cut.InnerT(lane) + cut.OuterT(lane)) / 2));
    }
    if (signal_.lanes.empty()) {
      sum_m =
          across_m(map::CrossSection(map_.roads()[signal_.road], signal_.s_m)
                       .RoadPoint(0));
    }
    return sum_m < 0 ? -1 : 1;
  }

  // Both ends lie in the plane x = 0.
  void AddTube(const Model& model, const Vec3& from_m, const Vec3& to_m,
               double radius_m) {
    const Vec3 along_m = to_m - from_m;
    const Vec3 forward_m(radius_m, 0, 0);
    const Mat3 basis(forward_m, glm::cross(glm::normalize(along_m), forward_m),
                     along_m);
    parts_.instances.push_back(
        {.model = &model,
         .placement = {Mat3f(frame_.rotation * basis), frame_ * from_m},
         .tag = Tag::kPole});
  }

  // Adds a head or a plate, and its box.
  void AddFace(const Model& model, Tag tag, const Vec3& at_m, const Vec3& scale,
               uint32_t ordinal) {
    const uint32_t id = kFirstSignalId + index_ * kIdsPerSignal + ordinal;
    const Mat3& axes = frame_.rotation;
    parts_.instances.push_back(
        {.model = &model,
         .placement = {Mat3f(axes[0] * scale.x, axes[1] * scale.y,
                             axes[2] * scale.z),
                       frame_ * at_m},
         .object_id = id,
         .tag = tag,
         .signal = tag == Tag::kTrafficLight ? index_ : -1});
    const Boundsf& bounds_m = model.levels[0].mesh.bounds_m;
    parts_.objects.push_back(
        {.id = id,
         .tag = tag,
         .box_pose = {axes, frame_ * (at_m + scale * Vec3(bounds_m.center()))},
         .box_extent_m = Vec3f(scale) * bounds_m.extent(),
         .signal = index_,
         .signal_id = signal_.id,
         .signal_type = signal_.type,
         .signal_subtype = signal_.subtype});
  }

  const map::Map& map_;
  const map::Signal& signal_;
  int index_;
  SceneParts& parts_;
  Pose frame_;
};

}  // namespace

void AddSignals(const map::Map& map, SceneParts& parts) {
  PlateModels plates;
  for (int index = 0; index < std::ssize(map.signals()); ++index) {
    SignalBuilder builder(map, index, parts);
    switch (map.signals()[index].kind) {
      case SignalKind::kTrafficLight:
        builder.AddTrafficLight();
        break;
      case SignalKind::kPedestrianLight:
        builder.AddPedestrianLight();
        break;
      case SignalKind::kStop:
      case SignalKind::kYield:
      case SignalKind::kSpeedLimit:
      case SignalKind::kOtherSign:
        builder.AddSign(plates);
        break;
      case SignalKind::kPaintedStop:
      case SignalKind::kPaintedStopLine:
      case SignalKind::kPaintedCrosswalk:
      case SignalKind::kPaintedOther:
        break;
    }
  }
}

}  // namespace roadlens::render

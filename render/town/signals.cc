#include "render/town/signals.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/pose.h"
#include "map/map.h"
#include "map/surface.h"
#include "render/scene/scaled.h"
#include "render/town/signals_models.h"

namespace roadlens::render {
namespace {

using map::SignalKind;

// Heights are those of lower edges.
constexpr double kPlateHeightM = 2.1;
constexpr double kPoleHeadHeightM = 2.5;
constexpr double kHighestPoleHeadM = 3.6;
constexpr double kArmHeadHeightM = 5.1;
constexpr double kHeadroomM = 4.5;
constexpr double kHeadPitchM = 0.64;  // A backplate and a gap.
constexpr double kLongestArmM = 6.5;
constexpr double kArmShortfallM = 2;
constexpr double kFootingM = 0.6;  // Posts go this far into sloping ground.
constexpr double kPostRadiusM = 0.04;
constexpr double kMastRadiusM = 0.11;

using PlateModels = std::map<std::pair<SignalKind, int>, const Model*>;

bool IsOnTrafficLane(const map::Map& map, const Vec3& point_m) {
  const std::optional<map::Ground> ground = map.GroundAt(point_m);
  return ground && ground->distance_m == 0 &&
         std::abs(ground->z_m - point_m.z) < kHeadroomM &&
         map.network().lane(ground->position.lane).carries_traffic;
}

// The least move along y that takes a post off the traffic lanes. Zero if it is
// off them, or if they have no edge nearby.
double VergeOffsetM(const map::Map& map, const Pose& foot) {
  constexpr double kStepM = 0.5;
  constexpr int kMostSteps = 40;
  constexpr double kSetbackM = 0.4;
  const auto blocked = [&](double y_m) {
    return IsOnTrafficLane(map, foot * Vec3(0, y_m, 0));
  };
  if (!blocked(0)) return 0;
  for (int step = 1; step <= kMostSteps; ++step) {
    for (const double side : {-1, 1}) {
      double clear_m = step * kStepM;
      if (blocked(side * clear_m)) continue;
      // Finding the edge itself lets the signals of one line share a mast.
      for (int halving = 1; halving <= 6; ++halving) {
        const double nearer_m = clear_m - std::ldexp(kStepM, -halving);
        if (!blocked(side * nearer_m)) clear_m = nearer_m;
      }
      if (!blocked(side * (clear_m + kSetbackM)))
        return side * (clear_m + kSetbackM);
    }
  }
  return 0;
}

// Adds the parts of one signal. Its frame stands under its post and faces +x.
class SignalBuilder {
 public:
  SignalBuilder(const map::Map& map, int index, SceneParts& parts)
      : map_(map),
        signal_(map.signals()[index]),
        index_(index),
        parts_(parts),
        frame_(ToPose(
            {.location_m = signal_.foot_m, .yaw_deg = signal_.facing_yaw_deg})),
        verge_m_(VergeOffsetM(map, frame_)) {
    frame_.position_m = frame_ * Vec3(0, verge_m_, 0);
  }

  // `rank` lights that face the same way hang from this mast already.
  void AddTrafficLight(int rank) {
    const Model& head = VehicleHeadModel();
    if (IsOverhead()) return AddOnPost(head, Tag::kTrafficLight, Vec3(1), {});
    const double half_m = head.levels[0].mesh.bounds_m.extent().z;
    const double given_m = signal_.mount_height_m.value_or(kPoleHeadHeightM);
    const double low_m =
        half_m + (given_m <= kHighestPoleHeadM ? given_m : kPoleHeadHeightM);
    const double high_m = half_m + std::max(given_m, kArmHeadHeightM);
    Vec3 tip_m(0, ArmTipM(), high_m);
    const double aside_m = -std::copysign(kHeadPitchM * rank, tip_m.y);
    tip_m.y += aside_m;
    AddMast(tip_m);
    if (rank > 0)
      AddTube(PostModel(), {0, 0, low_m}, {0, aside_m, low_m}, kPostRadiusM);
    AddFace(head, Tag::kTrafficLight,
            {rank > 0 ? kPostRadiusM : 0.09, aside_m, low_m}, Vec3(1), 0);
    AddFace(head, Tag::kTrafficLight, {0.04, tip_m.y, high_m}, Vec3(1), 1);
  }

  bool FacesLike(const SignalBuilder& other) const {
    return glm::dot(frame_.rotation[0], other.frame_.rotation[0]) > 0.7;
  }

  // The next two hang from the mast of `host`, if there is one.
  void AddPedestrianLight(const std::optional<SignalBuilder>& host) {
    AddOnPost(PedestrianHeadModel(), Tag::kTrafficLight, Vec3(1), host);
  }

  void AddSign(PlateModels& plates, const std::optional<SignalBuilder>& host) {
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
    AddOnPost(*plate, Tag::kTrafficSign, {1, width_m, height_m}, host);
  }

 private:
  // Whether the map hangs it over a lane, with room to drive under.
  bool IsOverhead() const {
    return verge_m_ != 0 && signal_.mount_height_m.value_or(0) >= kHeadroomM;
  }

  // How far its traffic lies along +y, out to the far edge of the farthest lane
  // that it governs, or else to its road's reference line.
  double TrafficOffsetM() const {
    const auto across_m = [&](const Vec3& point_m) {
      return glm::dot(point_m - frame_.position_m, frame_.rotation[1]);
    };
    if (signal_.lanes.empty()) {
      return across_m(map::CrossSection(map_.roads()[signal_.road], signal_.s_m)
                          .RoadPoint(0));
    }
    double offset_m = 0;
    for (const map::GovernedLane& governed : signal_.lanes) {
      const map::CrossSection cut(map_.roads()[governed.lane.road],
                                  governed.lane.section, governed.s_m);
      const map::Lane& lane = map_.network().lane(governed.lane);
      for (const double t_m : {cut.InnerT(lane), cut.OuterT(lane)}) {
        const double edge_m = across_m(cut.RoadPoint(t_m));
        if (std::abs(edge_m) > std::abs(offset_m)) offset_m = edge_m;
      }
    }
    return offset_m;
  }

  // Where its arm ends along y.
  double ArmTipM() const {
    const double traffic_m = TrafficOffsetM();
    // Inside a junction, t is measured from some turning road that passes by.
    const bool in_junction = map_.roads()[signal_.road].junction >= 0;
    const double lateral_m =
        std::abs(in_junction || verge_m_ != 0 ? traffic_m : signal_.t_m);
    return std::copysign(
        std::clamp(lateral_m - kArmShortfallM, 0.0, kLongestArmM), traffic_m);
  }

  // A mast whose arm holds something with its middle at `tip_m`.
  void AddMast(const Vec3& tip_m) {
    const Vec3 footing_m(0, 0, -kFootingM);
    AddTube(MastModel(), footing_m, {0, 0, tip_m.z + 0.3}, kMastRadiusM);
    AddTube(MastModel(), footing_m, {0, 0, 0.5}, 2 * kMastRadiusM);
    if (std::abs(tip_m.y) <= kMastRadiusM) return;
    AddTube(MastModel(), {0, 0, tip_m.z - 0.1}, tip_m + Vec3(0, 0, 0.15),
            0.075);
  }

  void AddOnPost(const Model& model, Tag tag, const Vec3& scale,
                 const std::optional<SignalBuilder>& host) {
    const Vec3 extent_m = scale * Vec3(model.levels[0].mesh.bounds_m.extent());
    Vec3 at_m(0, 0,
              signal_.mount_height_m.value_or(kPlateHeightM) + extent_m.z);
    if (IsOverhead()) {
      at_m.y = -verge_m_;
      AddMast(at_m);
    } else if (!host) {
      AddTube(PostModel(), {0, 0, -kFootingM},
              at_m + Vec3(0, 0, 0.6 * extent_m.z), kPostRadiusM);
    } else {
      // On a bracket, clear of the host's head and of its road.
      const Vec3 busy = host->frame_.rotation *
                        Vec3(1, std::copysign(1, host->TrafficOffsetM()), 0);
      frame_.position_m = host->frame_.position_m;
      const Vec3 root_m = at_m;
      at_m.y = -std::copysign(extent_m.y + kHeadPitchM / 2,
                              glm::dot(busy, frame_.rotation[1]));
      AddTube(PostModel(), root_m, at_m, kPostRadiusM);
    }
    AddFace(model, tag, at_m + Vec3(kPostRadiusM, 0, 0), scale, 0);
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
         .placement = Scaled({axes, frame_ * at_m}, scale),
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
  double verge_m_;  // How far the frame has moved along y, off the lanes.
};

// Finds the first traffic light, if any, that stands where a signal does.
class Masts {
 public:
  explicit Masts(const std::vector<map::Signal>& signals) : signals_(signals) {
    for (int index = 0; index < std::ssize(signals); ++index) {
      if (signals[index].kind != SignalKind::kTrafficLight) continue;
      lights_.emplace(Cell(signals[index].foot_m), index);
    }
  }

  std::optional<int> Under(const map::Signal& signal) const {
    constexpr double kSameMastM = 0.4;
    for (const double x_m : {-kSameMastM, kSameMastM}) {
      for (const double y_m : {-kSameMastM, kSameMastM}) {
        const auto light =
            lights_.find(Cell(signal.foot_m + Vec3(x_m, y_m, 0)));
        if (light != lights_.end() &&
            glm::distance(signals_[light->second].foot_m, signal.foot_m) <
                kSameMastM) {
          return light->second;
        }
      }
    }
    return std::nullopt;
  }

 private:
  static std::pair<double, double> Cell(const Vec3& point_m) {
    return {std::floor(point_m.x), std::floor(point_m.y)};
  }

  const std::vector<map::Signal>& signals_;
  std::map<std::pair<double, double>, int> lights_;
};

}  // namespace

void AddSignals(const map::Map& map, SceneParts& parts) {
  PlateModels plates;
  const Masts masts(map.signals());
  std::vector<int> lights_on_mast(map.signals().size());
  for (int index = 0; index < std::ssize(map.signals()); ++index) {
    const SignalKind kind = map.signals()[index].kind;
    if (kind >= SignalKind::kPaintedStop) continue;
    SignalBuilder builder(map, index, parts);
    std::optional<SignalBuilder> host;
    const std::optional<int> light = masts.Under(map.signals()[index]);
    if (light) host.emplace(map, *light, parts);
    if (kind == SignalKind::kTrafficLight) {
      const bool alike = light && builder.FacesLike(*host);
      builder.AddTrafficLight(alike ? lights_on_mast[*light]++ : 0);
    } else if (kind == SignalKind::kPedestrianLight) {
      builder.AddPedestrianLight(host);
    } else {
      builder.AddSign(plates, host);
    }
  }
}

}  // namespace roadlens::render

#include "render/actors/walker.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/random.h"
#include "render/actors/figure.h"
#include "render/actors/lazy.h"
#include "render/actors/levels.h"

namespace roadlens::render {
namespace {

constexpr float kTallestChildM = 1.45F;
constexpr int kAdultOutfits = 8;
constexpr std::array<Outfit, kAdultOutfits + 2> kOutfits = {{
    {},
    {.open_jacket = true},
    {.long_sleeves = false, .shoe_reflectance = 0.6F},
    {.backpack = true, .shoe_reflectance = 0.06F},
    {.long_sleeves = false,
     .legwear = Legwear::kShorts,
     .shoe_reflectance = 0.3F},
    {.slight = true, .headwear = Headwear::kLongHair, .open_jacket = true},
    {.slight = true,
     .headwear = Headwear::kLongHair,
     .long_sleeves = false,
     .shoe_reflectance = 0.6F},
    {.slight = true,
     .headwear = Headwear::kLongHair,
     .legwear = Legwear::kSkirt},
    {.child = true,
     .long_sleeves = false,
     .backpack = true,
     .legwear = Legwear::kShorts,
     .shoe_reflectance = 0.5F},
    {.slight = true,
     .child = true,
     .headwear = Headwear::kLongHair,
     .shoe_reflectance = 0.5F},
}};

enum Part { kTrunk, kArm, kThigh, kShin, kPartCount };
using PartModels = std::array<Model, kPartCount>;

// The trunk, then the left side and the right.
constexpr std::array<Part, kInstancesPerWalker> kBones = {
    kTrunk, kArm, kThigh, kShin, kArm, kThigh, kShin};
using BonePoses = std::array<Pose, kBones.size()>;

PartModels BuildParts(const Outfit& outfit) {
  PartModels models;
  for (int part = 0; part < kPartCount; ++part) {
    models[part] = BuildLevels({0, 0.012F, 0.035F, 0.15F},
                               [&](const Shapes& matte, int level) {
                                 const Figure figure(outfit, level);
                                 if (part == kTrunk) figure.DrawTrunk(matte);
                                 if (part == kArm)
                                   figure.DrawArm(matte, /*elbow_deg=*/20);
                                 if (part == kThigh) figure.DrawThigh(matte);
                                 if (part == kShin) figure.DrawShin(matte);
                               });
  }
  return models;
}

// Tilts a hanging limb out from the body by about five degrees.
Pose Splayed(Pose joint, double side) {
  constexpr double kSin = 0.09;
  constexpr double kCos = 0.995942;
  joint.rotation *=
      Mat3({1, 0, 0}, {0, kCos, side * kSin}, {0, -side * kSin, kCos});
  return joint;
}

// Poses the figure so that its lower foot touches z = 0.
BonePoses PoseBones(const Outfit& outfit, const Gait& gait) {
  const double sine = std::sin(2 * kPi * gait.phase);
  const double cosine = std::cos(2 * kPi * gait.phase);
  BonePoses bones;
  bones[0] = Swung({}, -0.1 * gait.amplitude_deg);
  double lowest_m = 0;
  for (const int side : {-1, 1}) {
    const double swing_deg = side * sine * gait.amplitude_deg;
    // The knee bends most early in the leg's forward swing.
    const double lift = std::max(0.0, side * (0.87 * cosine - 0.5 * sine));
    const double knee_deg = gait.amplitude_deg * (0.2 + 2.4 * lift * lift);
    const double hip_deg = swing_deg + 0.35 * knee_deg;
    const Vec3 shoulder_m = outfit.shoulder_m() * Vec3(1, side, 1);

    Pose* limbs = &bones[side < 0 ? 1 : 4];
    limbs[0] = Splayed(Swung(bones[0] * shoulder_m, -swing_deg - 4), side);
    limbs[1] = Swung({0, side * kHipHalfSpanM, 0}, hip_deg);
    limbs[2] = Swung(limbs[1] * Vec3(0, 0, -kThighM), hip_deg - knee_deg);
    for (const double sole_m : {kHeelM, kToeM}) {
      lowest_m = std::min(lowest_m, (limbs[2] * Vec3(sole_m, 0, -kShinM)).z);
    }
  }
  for (Pose& bone : bones) bone.position_m.z -= lowest_m;
  return bones;
}

// From the figure's frame to the walker's.
Vec3 FigureScale(const Vec3f& extent_m) {
  // CARLA's adult: a capsule 0.375 m across and 1.86 m tall.
  constexpr double kSlenderness = 0.375 / 1.86;
  const double girth =
      std::clamp(std::sqrt(extent_m.y / extent_m.z / kSlenderness), 0.9, 1.15);
  return 2 * extent_m.z / kFigureHeightM * Vec3(girth, girth, 1);
}

std::array<Placement, kBones.size()> PlaceBones(const ActorState& walker,
                                                const Pose& pose,
                                                const BonePoses& bones) {
  const Vec3 scale = FigureScale(walker.box_extent_m);
  const Mat3 basis(pose.rotation[0] * scale.x, pose.rotation[1] * scale.y,
                   pose.rotation[2] * scale.z);
  const Vec3 ground_m =
      pose * (Vec3(walker.box_center_m) - Vec3(0, 0, walker.box_extent_m.z));
  std::array<Placement, kBones.size()> placements;
  for (size_t i = 0; i < bones.size(); ++i) {
    placements[i] = {Mat3f(basis * bones[i].rotation),
                     basis * bones[i].position_m + ground_m};
  }
  return placements;
}

}  // namespace

void AddWalker(const ActorState& walker, SceneParts& parts) {
  Random random(Mix(walker.id, 2));
  const int index =
      2 * walker.box_extent_m.z > kTallestChildM
          ? random.Below(kAdultOutfits)
          : kAdultOutfits + random.Below(kOutfits.size() - kAdultOutfits);
  const Outfit& outfit = kOutfits[index];
  static std::array<Lazy<PartModels>, kOutfits.size()> wardrobe;
  const PartModels& models =
      wardrobe[index].Get([&] { return BuildParts(outfit); });

  const auto now =
      PlaceBones(walker, walker.pose, PoseBones(outfit, walker.gait));
  const auto before = PlaceBones(walker, walker.previous_pose,
                                 PoseBones(outfit, walker.previous_gait));
  Instance instance{.object_id = walker.id,
                    .tag = walker.tag,
                    .tints = PersonTints(walker.id)};
  for (size_t bone = 0; bone < kBones.size(); ++bone) {
    instance.model = &models[kBones[bone]];
    instance.placement = now[bone];
    parts.instances.push_back(instance);
    parts.previous_placements.push_back(before[bone]);
  }
}

}  // namespace roadlens::render

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/random.h"
#include "render/actors/levels.h"
#include "render/scene/shapes.h"
#include "render/town/models.h"

namespace roadlens::render {
namespace {

struct Species {
  PlantSize size;
  Foliage foliage;
  int clumps;
  double girth_m;  // The radius of its trunk.
  Vec3f bark;
};

const Species& SpeciesOf(Plant plant) {
  static constexpr std::array<Species, kPlantCount> kSpecies = {{
      {{9.5, 3.6, 2.7}, Foliage::kBroad, 32, 0.17, {0.15F, 0.125F, 0.1F}},
      {{12, 4.8, 3}, Foliage::kFine, 36, 0.3, {0.12F, 0.1F, 0.075F}},
      {{10, 2.4, 2.8}, Foliage::kFine, 22, 0.12, {0.5F, 0.48F, 0.43F}},
      {{16, 2.2, 2}, Foliage::kFine, 30, 0.24, {0.16F, 0.14F, 0.11F}},
      {{13, 2.9, 1.2}, Foliage::kNeedles, 0, 0.2, {0.11F, 0.075F, 0.055F}},
      {{1.7, 1.1, -0.3}, Foliage::kBroad, 8, 0, {}},
  }};
  return kSpecies[static_cast<int>(plant)];
}

// Point i of `count` spread evenly over the unit sphere, from the top down.
Vec3 OnSphere(int i, int count, double turn_rad) {
  const double z = 1 - (2 * i + 1.0) / count;
  const double angle_rad = turn_rad + i * kGoldenAngleRad;
  return {Vec2(std::cos(angle_rad), std::sin(angle_rad)) * std::sqrt(1 - z * z),
          z};
}

Vec3 Jitter(Random& random) {
  return {random.Uniform(-1, 1), random.Uniform(-1, 1), random.Uniform(-1, 1)};
}

// The ellipsoid that a plant's leaves fill. It lights them as one soft body.
struct Crown {
  Vec3 center_m;
  Vec3 radii_m;

  // `bulge` tilts the normal, to round off one clump.
  Vertex Leaf(const Vec3& at_m, const Vec3& bulge, Vec2f uv) const {
    const Vec3 out = (at_m - center_m) / radii_m;
    const double openness = std::clamp(
        0.2 + 0.68 * glm::length(out) + 0.2 * out.z + 0.2 * bulge.z, 0.25, 1.0);
    return {at_m, Vec3f(glm::normalize(out + bulge + Vec3(0, 0, 0.45))), uv,
            Vec3f(static_cast<float>(openness))};
  }

  // A card about `at_m`, with half sides `u_m` and `v_m`.
  void Card(const Shapes& leaves, const Vec3& at_m, const Vec3& u_m,
            const Vec3& v_m) const {
    const auto corner = [&](double u, double v) {
      const Vec3 offset_m = u * u_m + v * v_m;
      return Leaf(at_m + offset_m, 0.45 * glm::normalize(offset_m),
                  Vec2f(u + 1, v + 1) / 2.0F);
    };
    leaves.Triangle(corner(-1, -1), corner(1, -1), corner(1, 1));
    leaves.Triangle(corner(-1, -1), corner(1, 1), corner(-1, 1));
  }
};

void DrawTrunk(const Shapes& bark, const Species& species, double top_m,
               int level, Random& random) {
  const double girth_m = species.girth_m;
  if (girth_m == 0) return;
  const Vec3 lean_m = Jitter(random) * Vec3(0.12, 0.12, 0);
  if (level > 0) {
    return bark.Pipe({{{0, 0, -1.5}, 1.4 * girth_m}, {{0, 0, top_m}, 0.05}},
                     level == 1 ? 4 : 3);
  }
  bark.Pipe({{{0, 0, -1.5}, 1.6 * girth_m},
             {{0, 0, 0}, 1.35 * girth_m},
             {{0, 0, 0.5}, girth_m},
             {lean_m + Vec3(0, 0, 0.4 * top_m), 0.8 * girth_m},
             {-lean_m + Vec3(0, 0, 0.7 * top_m), 0.45 * girth_m},
             {{0, 0, top_m}, 0.02}},
            7);
}

// Clumps of crossed cards on boughs. Every level keeps the same clumps or the
// same outline, so that changing level hardly shows.
void DrawBroadleaf(const Shapes& bark, const Shapes& leaves,
                   const Species& species, int level, Random random) {
  const auto [height_m, radius_m, trunk_m] = species.size;
  const Crown crown{{0, 0, (height_m + trunk_m) / 2},
                    {radius_m, radius_m, (height_m - trunk_m) / 2}};
  DrawTrunk(bark, species, 0.85 * height_m, level, random);
  if (level == 2) {
    const Mat3 axes(Vec3(radius_m, 0, 0), Vec3(0, radius_m, 0),
                    Vec3(0, 0, crown.radii_m.z));
    for (int i = 0; i < 3; ++i) {
      crown.Card(leaves, crown.center_m, 1.08 * axes[i],
                 1.08 * axes[(i + 1) % 3]);
    }
    return;
  }
  const double clump_m =
      std::min(0.65 * radius_m,
               1.95 * std::sqrt(radius_m * crown.radii_m.z / species.clumps));
  const double turn_rad = random.Uniform(0, 2 * kPi);
  const Vec3 lobes = 4.0 * Jitter(random);
  for (int i = 0; i < species.clumps; ++i) {
    const Vec3 out = OnSphere(i, species.clumps, turn_rad);
    // Most clumps make a lumpy shell, and the rest fill it.
    const double shell =
        0.86 + 0.14 * std::sin(glm::dot(out, lobes) + turn_rad);
    const Vec3 at_m =
        crown.center_m +
        (crown.radii_m - 0.85 * clump_m) * out *
            (i % 4 == 1 ? 0.45 : shell * random.Uniform(0.85, 1.1));
    const Shapes clump = leaves.Colored(Vec3(random.Uniform(0.85, 1), 1, 1) *
                                        random.Uniform(0.7, 1));
    const Vec3 facing = glm::normalize(out + 0.55 * Jitter(random));
    const Vec3 u = glm::normalize(glm::cross(facing, Jitter(random)));
    const Vec3 v = glm::cross(facing, u);
    const double size_m = clump_m * random.Uniform(0.85, 1.15);
    crown.Card(clump, at_m + 0.2 * size_m * facing, u * size_m, v * size_m);
    crown.Card(clump, at_m, facing * size_m, u * size_m);
    if (level > 0) continue;
    if (i % 2 == 0)
      crown.Card(clump, at_m, v * size_m * 0.85, facing * size_m * 0.85);
    if (species.girth_m == 0 || i % 3 != 0) continue;
    const Vec3 fork_m(0, 0, std::max(0.85 * trunk_m, at_m.z - radius_m * 1.2));
    bark.Pipe({{fork_m, 0.45 * species.girth_m},
               {glm::mix(fork_m, at_m, Vec3(0.55, 0.55, 0.4)),
                0.28 * species.girth_m},
               {at_m, 0.015}},
              4);
  }
}

// Drooping boughs that spiral up the trunk.
void DrawConifer(const Shapes& bark, const Shapes& leaves,
                 const Species& species, int level, Random random) {
  const auto [height_m, radius_m, trunk_m] = species.size;
  DrawTrunk(bark, species, 0.95 * height_m, level, random);
  const int boughs = std::array{84, 40, 0}[level];
  for (int i = 0; i < boughs; ++i) {
    const double up = std::pow((i + 0.5) / boughs, 1.15);
    const double reach_m = radius_m * (1.08 - up) * random.Uniform(0.8, 0.95);
    const Vec3 root_m(0, 0, glm::mix(trunk_m + 1.5, 0.97 * height_m, up));
    const Vec3 out(std::cos(i * kGoldenAngleRad), std::sin(i * kGoldenAngleRad),
                   0);
    const Vec3 half_m = reach_m / 2 * (out - Vec3(0, 0, 0.7));
    const Vec3 across(-out.y, out.x, random.Uniform(-0.6, 0.6));
    const Crown tier{root_m - Vec3(0, 0, 0.6 * reach_m), Vec3(reach_m)};
    tier.Card(leaves, root_m + half_m,
              across * (0.25 + reach_m * (level == 0 ? 0.36 : 0.55)), half_m);
  }
  // An upright bough has the outline of the whole tree, and fills its middle.
  const Vec3 half_m(0, 0, (height_m - trunk_m) / 2);
  const Crown crown{{0, 0, 0.35 * height_m}, {radius_m, radius_m, height_m}};
  for (const Vec3& across : {Vec3(1, 0, 0), Vec3(0, 1, 0)}) {
    crown.Card(leaves, half_m + Vec3(0, 0, trunk_m),
               across * radius_m * (level == 2 ? 1.1 : 0.42), half_m);
  }
}

void DrawPlant(const Shapes& frame, Plant plant, uint64_t seed, int level,
               const Palette& palette) {
  const Species& species = SpeciesOf(plant);
  const Foliage foliage =
      level == 2 && plant != Plant::kSpruce ? Foliage::kFine : species.foliage;
  (plant == Plant::kSpruce ? DrawConifer : DrawBroadleaf)(
      frame.With(palette.bark, species.bark),
      frame.With(palette.foliage[static_cast<int>(foliage)]), species, level,
      Random(seed));
}

}  // namespace

PlantSize SizeOf(Plant plant) { return SpeciesOf(plant).size; }

Model MakePlant(Plant plant, uint64_t seed, const Palette& palette) {
  const auto radius_m = static_cast<float>(SizeOf(plant).radius_m);
  return BuildLevels({0, 0.07F * radius_m, 0.2F * radius_m},
                     [&](const Shapes& frame, int level) {
                       DrawPlant(frame, plant, seed, level, palette);
                     });
}

Model MakeGrove(uint64_t seed, const Palette& palette) {
  return BuildLevels({0, 0.45F}, [&](const Shapes& frame, int level) {
    Random random(seed);
    const double conifers = random.Uniform(-0.3, 0.8);
    constexpr int kTrees = 7;
    for (int i = 0; i < kTrees; ++i) {
      const Vec2 out(std::cos(i * kGoldenAngleRad),
                     std::sin(i * kGoldenAngleRad));
      const Vec3 at_m(out * (kGroveRadiusM - 6) * std::sqrt(i / (kTrees - 1.0)),
                      -1);
      const Plant plant =
          random.Chance(conifers) ? Plant::kSpruce : Plant::kOak;
      const Vec3 scale(random.Uniform(0.95, 1.4));

      DrawPlant(frame.At(UprightPose(at_m, out)).Scaled(scale), plant,
                random.Bits(), level + 1, palette);
    }
  });
}

}  // namespace roadlens::render

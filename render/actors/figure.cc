#include "render/actors/figure.h"

#include <cmath>
#include <vector>

#include "core/random.h"
#include "render/actors/materials.h"
#include "render/scene/canvas.h"

namespace roadlens::render {

void Figure::Loft(const Shapes& shapes,
                  const std::vector<Section>& sections) const {
  const int sides = std::array{12, 8, 6, 4}[level_];
  // Few corners on the ellipse would enclose too little of it.
  const double radius = std::array{1.0, 1.02, 1.06, 1.15}[level_];
  PointGrid rings_m;
  for (const Section& section : sections) {
    if (section.last_level < level_) continue;
    std::vector<Vec3>& ring_m = rings_m.emplace_back();
    for (const Vec2& around : RegularPolygon(sides, radius, 0)) {
      const double ahead_m = around.x * section.half_depth_m;
      ring_m.emplace_back(section.x_m + ahead_m,
                          around.y * section.half_width_m,
                          section.z_m + section.slope * ahead_m);
    }
  }
  shapes.Loft(rings_m);
}

void Figure::DrawTrunk(const Shapes& matte) const {
  // A child's head takes the height that its shorter back gives up.
  const double back = outfit_.child ? 0.9 : 1;
  DrawClothes(matte.Scaled({1, 1, back}));
  DrawHead(matte.Moved({0.012, 0, 0.615 * back})
               .Scaled(Vec3(outfit_.child ? 1.25 : 1)));
}

void Figure::DrawClothes(const Shapes& matte) const {
  const ActorMaterials& materials = SharedMaterials();
  const double shoulders_m = outfit_.shoulder_m().y;
  const double waist_m = outfit_.slight ? 0.138 : 0.168;
  const double hem_m = outfit_.open_jacket ? -0.06 : 0.02;
  const Shapes top = matte.With(materials.top);
  Loft(top, {{hem_m, 0, 0.1, 0.15, 0},
             {hem_m, -0.003, 0.125, 0.186},
             {0.17, 0.005, 0.72 * waist_m, waist_m, 2},
             {0.29, 0.01, 0.118, waist_m + 0.008, 1},
             {0.39, 0.01, 0.124, shoulders_m - 0.004, 2},
             {0.48, -0.005, 0.102, shoulders_m + 0.022},
             {0.535, -0.012, 0.08, shoulders_m - 0.008, 2},
             {0.588, -0.005, 0.056, 0.054, 3, -0.35}});
  const Shapes legwear = matte.With(materials.legwear);
  if (outfit_.legwear == Legwear::kSkirt) {
    Loft(legwear, {{-0.36, 0.01, 0.19, 0.215},
                   {-0.1, -0.005, 0.135, 0.19, 2},
                   {0.06, 0, 0.11, 0.165}});
  } else if (level_ < 3) {
    Loft(legwear, {{-0.12, 0, 0.03, 0.06},
                   {-0.05, -0.012, 0.112, 0.17},
                   {0.06, -0.003, 0.11, 0.168}});
  }
  if (outfit_.open_jacket && level_ < 3) {
    matte.Colored({0.55F, 0.56F, 0.6F})
        .Sheet({{{0.13, -0.03, -0.02}, {0.13, 0.03, -0.02}},
                {{0.135, -0.03, 0.2}, {0.135, 0.03, 0.2}},
                {{0.149, -0.042, 0.39}, {0.149, 0.042, 0.39}},
                {{0.106, -0.052, 0.485}, {0.106, 0.052, 0.485}},
                {{0.056, -0.04, 0.57}, {0.056, 0.04, 0.57}}},
               {1, 0, 0});
  }
  if (outfit_.backpack) {
    const Shapes pack = matte.Colored({0.03F, 0.033F, 0.045F});
    pack.RoundedBox({-0.165, 0, 0.3}, {0.08, 0.14, 0.2}, level_ < 3 ? 0.06 : 0);
    if (level_ == 3) return;
    for (const double y_m : {-0.1, 0.1}) {
      pack.Pipe({{{-0.12, y_m, 0.47}, 0.018},
                 {{-0.01, y_m, 0.57}, 0.018},
                 {{0.09, y_m, 0.48}, 0.018},
                 {{0.112, 1.15 * y_m, 0.36}, 0.016},
                 {{0.03, 1.65 * y_m, 0.22}, 0.01}},
                4);
    }
  }
}

// The origin is level with the chin.
void Figure::DrawHead(const Shapes& matte) const {
  const ActorMaterials& materials = SharedMaterials();
  const Shapes skin = matte.With(materials.skin);
  if (level_ < 3) {
    Loft(skin.Colored(Vec3f(0.75F)),
         {{-0.075, -0.018, 0.058, 0.06}, {0.08, -0.018, 0.056, 0.05}});
  }
  Loft(skin, {{-0.004, 0.055, 0, 0, 2},
              {0.012, 0.035, 0.052, 0.045, 3, -0.25},
              {0.055, 0.015, 0.08, 0.064, 1},
              {0.11, 0.003, 0.093, 0.074},
              {0.165, 0, 0.094, 0.073, 2},
              {0.21, -0.003, 0.06, 0.05}});
  if (level_ < 2) DrawFace(matte);

  const bool helmet = outfit_.headwear == Headwear::kHelmet;
  const Shapes hair =
      helmet ? matte.Colored(kBlackPlastic).Scaled({1.2, 1.25, 1.04})
             : matte.With(materials.hair);
  Loft(hair, {{0.115, 0.002, 0.088, 0.076, 3, 0.74},
              {0.165, -0.004, 0.106, 0.085, 2, 0.3},
              {0.215, -0.006, 0.08, 0.066, 3, 0.08},
              {0.235, -0.008, 0.04, 0.035, 1},
              {kFigureHeightM - kHipHeightM - 0.615, -0.008, 0, 0}});
  if (outfit_.headwear == Headwear::kLongHair) {
    Loft(hair, {{-0.15, -0.115, 0.015, 0.06},
                {-0.04, -0.07, 0.055, 0.095, 2},
                {0.07, -0.035, 0.08, 0.094},
                {0.17, -0.015, 0.09, 0.084}});
  }
}

void Figure::DrawFace(const Shapes& matte) const {
  const Shapes skin = matte.With(SharedMaterials().skin);
  skin.Sheet(
      {{{0.088, -0.008, 0.135}, {0.099, 0, 0.135}, {0.088, 0.008, 0.135}},
       {{0.09, -0.019, 0.082}, {0.12, 0, 0.085}, {0.09, 0.019, 0.082}},
       {{0.09, -0.012, 0.072}, {0.097, 0, 0.072}, {0.09, 0.012, 0.072}}},
      {1, 0, 0});
  for (const Shapes& half : {skin, skin.MirroredY()}) {
    // A patch across the face, which curves back from its middle.
    const auto mark = [&](Vec3f shade, Vec2 from_m, Vec2 to_m, double half_m) {
      const Vec3 a(0.1 - 0.3 * from_m.x, from_m);
      const Vec3 b(0.1 - 0.32 * to_m.x, to_m);
      const Vec3 up(0, 0, half_m);
      half.Colored(shade).Polygon({a - up, b - up, b + up, a + up}, {1, 0, 0});
    };
    mark(Vec3f(0.14F), {0.017, 0.121}, {0.046, 0.121}, 0.0055);
    mark(Vec3f(0.22F), {0.012, 0.141}, {0.053, 0.142}, 0.004);
    mark({0.7F, 0.36F, 0.4F}, {0, 0.05}, {0.025, 0.051}, 0.0055);
    if (level_ == 0)
      half.Ellipsoid({-0.002, 0.075, 0.105}, {0.016, 0.009, 0.029}, 6);
  }
}

void Figure::DrawArm(const Shapes& matte, double elbow_deg) const {
  const ActorMaterials& materials = SharedMaterials();
  const Shapes arm =
      matte.Scaled(outfit_.slight ? Vec3(0.88, 0.88, 1) : Vec3(1));
  const Shapes sleeve = arm.With(materials.top);
  const Shapes skin = arm.With(materials.skin);
  const Pose elbow = Swung({0, 0, -kUpperArmM}, elbow_deg);
  const bool covered = outfit_.long_sleeves;
  const double cuff_m = covered ? -kUpperArmM - 0.012 : -0.17;
  Loft(sleeve, {{0.045, 0, 0, 0, 2},
                {0.028, 0, 0.042, 0.036, 1},
                {-0.02, 0, 0.06, 0.052},
                {-0.13, 0, 0.058, 0.05, 1},
                {cuff_m, 0, 0.05, 0.046}});
  if (covered) {
    Loft(sleeve.At(elbow), {{0.035, 0, 0.02, 0.02, 2},
                            {0, 0, 0.05, 0.046},
                            {-0.1, 0, 0.047, 0.043, 1},
                            {-0.25, 0, 0.035, 0.031}});
  } else {
    Loft(skin, {{cuff_m + 0.02, 0, 0.046, 0.042},
                {-kUpperArmM - 0.01, 0, 0.039, 0.037}});
    Loft(skin.At(elbow), {{0.03, 0, 0.015, 0.015, 2},
                          {0, 0, 0.039, 0.037},
                          {-0.07, 0, 0.042, 0.038, 1},
                          {-0.25, 0, 0.028, 0.021}});
  }
  const Shapes hand = skin.At(elbow);
  Loft(hand, {{-0.24, 0, 0.028, 0.021},
              {-kForearmM, 0.004, 0.043, 0.02, 2},
              {-0.395, 0.004, 0.033, 0.015, 1},
              {-0.42, 0.004, 0, 0}});
  if (level_ < 2)
    hand.Tube({0.02, 0, -0.28}, {0.06, 0, -0.355}, 0.015, 0.009, 5);
}

void Figure::DrawThigh(const Shapes& matte) const {
  const ActorMaterials& materials = SharedMaterials();
  const Shapes legwear = matte.With(materials.legwear);
  if (outfit_.legwear == Legwear::kTrousers) {
    Loft(legwear, {{0.06, 0, 0.07, 0.06, 2},
                   {-0.04, -0.003, 0.102, 0.088},
                   {-0.2, 0.004, 0.088, 0.08, 1},
                   {-kThighM, 0, 0.066, 0.063},
                   {-kThighM - 0.05, 0, 0.03, 0.03, 2}});
    return;
  }
  if (outfit_.legwear == Legwear::kShorts) {
    Loft(legwear, {{0.06, 0, 0.07, 0.06, 2},
                   {-0.04, -0.003, 0.102, 0.088},
                   {-0.33, 0.004, 0.083, 0.078}});
  }
  Loft(matte.With(materials.skin), {{-0.24, 0, 0.07, 0.066},
                                    {-kThighM, 0, 0.054, 0.051},
                                    {-kThighM - 0.04, 0, 0.025, 0.025, 2}});
}

void Figure::DrawShin(const Shapes& matte) const {
  const ActorMaterials& materials = SharedMaterials();
  if (outfit_.legwear == Legwear::kTrousers) {
    Loft(matte.With(materials.legwear), {{0.03, 0, 0.05, 0.05, 2},
                                         {0, 0, 0.065, 0.062},
                                         {-0.14, -0.008, 0.067, 0.06, 1},
                                         {-0.43, -0.005, 0.052, 0.046}});
  } else {
    Loft(matte.With(materials.skin), {{0.01, 0, 0.052, 0.05},
                                      {-0.13, -0.012, 0.06, 0.053, 2},
                                      {-0.33, -0.008, 0.035, 0.032, 1},
                                      {-0.44, -0.008, 0.035, 0.03}});
  }
  const double middle_m = (kToeM + kHeelM) / 2;
  const double half_m = (kToeM - kHeelM) / 2;
  Loft(matte.Colored(Vec3f(outfit_.shoe_reflectance)),
       {{-kShinM, middle_m, 0, 0, 1},
        {-kShinM, middle_m, half_m, 0.05},
        {0.045 - kShinM, middle_m - 0.002, half_m - 0.004, 0.05, 2, -0.06},
        {0.095 - kShinM, -0.002, 0.055, 0.038}});
}

Pose Swung(const Vec3& position_m, double forward_deg) {
  const double c = std::cos(DegToRad(forward_deg));
  const double s = std::sin(DegToRad(forward_deg));
  return {Mat3({c, 0, s}, {0, 1, 0}, {-s, 0, c}), position_m};
}

std::array<Vec3f, kInstanceTints> PersonTints(uint32_t id) {
  static constexpr Vec3f kSkins[] = {{0.58, 0.37, 0.28},
                                     {0.52, 0.31, 0.21},
                                     {0.45, 0.26, 0.16},
                                     {0.33, 0.17, 0.095},
                                     {0.16, 0.08, 0.045}};
  static constexpr Vec3f kTops[] = {
      {0.02, 0.02, 0.023}, {0.75, 0.75, 0.73},   {0.025, 0.04, 0.11},
      {0.2, 0.21, 0.22},   {0.42, 0.035, 0.035}, {0.07, 0.18, 0.42},
      {0.08, 0.11, 0.055}, {0.42, 0.32, 0.2},    {0.33, 0.47, 0.65},
      {0.05, 0.05, 0.055}, {0.6, 0.42, 0.06},    {0.14, 0.025, 0.04},
      {0.6, 0.3, 0.34},    {0.03, 0.2, 0.19}};
  static constexpr Vec3f kLegwear[] = {
      {0.03, 0.055, 0.12},   {0.017, 0.017, 0.02}, {0.08, 0.14, 0.25},
      {0.018, 0.025, 0.055}, {0.07, 0.07, 0.075},  {0.33, 0.26, 0.16}};
  static constexpr Vec3f kHair[] = {{0.012, 0.01, 0.009}, {0.035, 0.02, 0.012},
                                    {0.02, 0.013, 0.01},  {0.1, 0.05, 0.022},
                                    {0.34, 0.22, 0.09},   {0.25, 0.24, 0.23}};
  Random random(Mix(id, 1));
  const auto pick = [&](const auto& colors) {
    return colors[random.Below(std::size(colors))];
  };
  std::array<Vec3f, kInstanceTints> tints;
  tints[kSkinTint] = pick(kSkins);
  tints[kTopTint] = pick(kTops);
  tints[kLegwearTint] = pick(kLegwear);
  tints[kHairTint] = pick(kHair);
  return tints;
}

}  // namespace roadlens::render

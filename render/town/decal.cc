#include "render/town/decal.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace roadlens::render {
namespace {

constexpr double kLiftM = 0.002;
// Paint bridges a fold in the road up to this deep.
constexpr double kFoldM = 0.004;

Vec3f Reflectance(map::MarkColor color) {
  switch (color) {
    case map::MarkColor::kYellow:
      return {0.66F, 0.42F, 0.06F};
    case map::MarkColor::kBlue:
      return {0.04F, 0.17F, 0.55F};
    case map::MarkColor::kGreen:
      return {0.05F, 0.36F, 0.12F};
    case map::MarkColor::kRed:
      return {0.55F, 0.045F, 0.035F};
    case map::MarkColor::kOrange:
      return {0.75F, 0.24F, 0.03F};
    case map::MarkColor::kViolet:
      return {0.27F, 0.08F, 0.45F};
    case map::MarkColor::kBlack:
      return Vec3f(0.03F);
    default:
      return {0.66F, 0.65F, 0.62F};
  }
}

const MaterialPtr& MaterialOf(const Decal& decal, const Palette& palette) {
  if (decal.kind == Decal::Kind::kGrass) return palette.grass;
  if (decal.kind == Decal::Kind::kParkingPad) return palette.asphalt;
  if (decal.crosswalk) return palette.crosswalk_paint;
  return decal.color == map::MarkColor::kYellow ? palette.yellow_paint
                                                : palette.paint;
}

void Fill(const Decal& decal, const Polygon& area, const Slope& slope,
          double lift_m, GroundMesh& mesh) {
  const Palette& palette = mesh.palette();
  const bool paint = decal.kind == Decal::Kind::kPaint;
  // Where two colours cross, white is on top.
  if (!paint || decal.color != map::MarkColor::kWhite) lift_m -= kLiftM / 4;
  const auto corner = [&](size_t i) {
    return mesh.At(
        {area[i], slope.HeightAt(area[i]) + lift_m}, slope.Normal(),
        paint
            ? decal.shade * Reflectance(decal.color)
            : Vec3f(decal.kind == Decal::Kind::kGrass ? 1 / kGrassGain : 0.9F));
  };
  for (size_t i = 2; i < area.size(); ++i) {
    mesh.mesh().AddTriangle(MaterialOf(decal, palette), corner(0),
                            corner(i - 1), corner(i));
  }
}

void LayOnTerrain(const Site& site, const Decal& decal, GroundMesh& mesh) {
  const auto ground = [&](Vec2 at_m) {
    return Vec3(at_m, site.terrain.HeightAt(at_m));
  };
  const Vec2 middle_m = BoundsInPlan(decal.area).center();
  Fill(decal, decal.area,
       Slope::Through(ground(middle_m), ground(middle_m + Vec2(1, 0)),
                      ground(middle_m + Vec2(0, 1))),
       decal.kind == Decal::Kind::kParkingPad ? 0.04 : 0.05, mesh);
}

}  // namespace

void Drape(const Site& site, const Decal& decal, Fit fit, GroundMesh& mesh) {
  const PatchFilter filter =
      PatchFilter::Near(kAnyPaving & ~kSidewalk, decal.z_m);
  if (decal.kind == Decal::Kind::kParkingPad) {
    if (!site.pavement.Touches(decal.area, filter))
      LayOnTerrain(site, decal, mesh);
    return;
  }

  double low_m = map::kInfinity;
  double high_m = -map::kInfinity;
  site.pavement.Visit(BoundsInPlan(decal.area), filter,
                      [&](const Patch& patch) {
                        low_m = std::min(low_m, patch.low_m);
                        high_m = std::max(high_m, patch.high_m);
                      });
  if (std::abs(high_m - low_m) < kLiftM / 4) {
    return Fill(decal, decal.area, {{0, 0, high_m}}, kLiftM, mesh);
  }

  std::vector<std::pair<Polygon, Slope>> pieces;
  Slope widest;
  double widest_m2 = 0;
  site.pavement.Cut(decal.area, filter,
                    [&](const Polygon& piece, const Slope& slope) {
                      pieces.emplace_back(piece, slope);
                      const double area_m2 = std::abs(SignedArea(piece));
                      if (area_m2 > widest_m2) widest = slope;
                      widest_m2 = std::max(widest_m2, area_m2);
                    });
  if (pieces.empty()) return LayOnTerrain(site, decal, mesh);
  low_m = high_m = 0;
  for (const auto& [piece, slope] : pieces) {
    for (const Vec2& corner_m : piece) {
      const double rise_m =
          slope.HeightAt(corner_m) - widest.HeightAt(corner_m);
      low_m = std::min(low_m, rise_m);
      high_m = std::max(high_m, rise_m);
    }
  }
  if (fit == Fit::kLoose) {
    Fill(decal, decal.area, widest, high_m + kSpanHeightErrorM + kLiftM, mesh);
  } else if (high_m - low_m < kFoldM) {
    Fill(decal, decal.area, widest, high_m + kLiftM, mesh);
  } else {
    for (const auto& [piece, slope] : pieces)
      Fill(decal, piece, slope, kLiftM, mesh);
  }
}

}  // namespace roadlens::render

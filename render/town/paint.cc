#include "render/town/paint.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "render/town/roads.h"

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

// The border that a lane's marks are measured from.
Border OuterBorder(const Stretch& stretch, int lane_id) {
  const auto right_of_it = static_cast<int>(
      std::ranges::count_if(stretch.bands, [&](const Band& band) {
        return band.lane->id < lane_id + (lane_id > 0);
      }));
  if (right_of_it == 0) return {0, kRight};
  if (lane_id < 0 && right_of_it < std::ssize(stretch.bands)) {
    return {right_of_it, kRight};
  }
  return {right_of_it - 1, kLeft};
}

void DrawLine(const Site& site, const Span& span, Border border,
              const map::MarkLine& line, Decal::Kind kind, RoadMeshes& meshes) {
  meshes.ForEachSegment(
      span, [&](GroundMesh& mesh, const Station& from, const Station& to) {
        const auto point = [&](double s_m, double side) {
          const double t_m = line.t_offset_m + side * line.width_m / 2;
          return glm::mix(border.At(from) + Vec3(from.left * t_m, 0),
                          border.At(to) + Vec3(to.left * t_m, 0),
                          (s_m - from.s_m) / (to.s_m - from.s_m));
        };
        const auto dash = [&](double start_m, double end_m) {
          start_m = std::max({start_m, from.s_m, line.s_m});
          end_m = std::min({end_m, to.s_m, line.end_s_m});
          if (end_m <= start_m) return;
          Drape(site,
                {{point(start_m, -1), point(end_m, -1), point(end_m, 1),
                  point(start_m, 1)},
                 point((start_m + end_m) / 2, 0).z,
                 line.color,
                 kind,
                 Daylight(*site.layout.StretchOf(span).road, start_m)},
                &mesh == &meshes.near ? Fit::kClose : Fit::kLoose, mesh);
        };
        if (line.gap_m <= 0) return dash(from.s_m, to.s_m);
        const double period_m = line.dash_m + line.gap_m;
        for (double count =
                 std::max(std::floor((from.s_m - line.s_m) / period_m), 0.0);
             line.s_m + count * period_m < std::min(to.s_m, line.end_s_m);
             ++count) {
          const double start_m = line.s_m + count * period_m;
          dash(start_m, start_m + line.dash_m);
        }
      });
}

// A kerb mark where no sidewalk brings its own kerb.
void DrawKerbMark(const Site& site, const Span& span, Border border,
                  RoadMeshes& meshes) {
  const Stretch& stretch = site.layout.StretchOf(span);
  const int other = border.band + (border.side == kLeft ? 1 : -1);
  const bool outermost = other < 0 || other == std::ssize(stretch.bands);
  const int pavings = stretch.bands[border.band].paving |
                      (outermost ? kVerge : stretch.bands[other].paving);
  if ((pavings & kSidewalk) != 0) return;
  // It stands on the side away from the traffic.
  const bool inward = !outermost && stretch.bands[other].paving <
                                        stretch.bands[border.band].paving;
  const double x_m = inward ? -0.2 : 0;
  const bool divides = pavings == kTrafficLane && stretch.road->junction < 0;
  if (!divides &&
      !IsClear(site, span, border, x_m + 0.02, x_m + 0.18,
               outermost ? kCarriageway | kSidewalk : kTrafficLane)) {
    return;
  }
  Extrude(site.palette.kerbstone, kBarrierGrey * 0.85F, span, border,
          {{{x_m, -0.1},
            {x_m + 0.02, 0.13},
            {x_m + 0.18, 0.13},
            {x_m + 0.2, -0.1}}},
          meshes);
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

void DrawLaneMarks(const Site& site, const Span& span, RoadMeshes& meshes) {
  const Stretch& stretch = site.layout.StretchOf(span);
  const double from_m = span.stations.front().s_m;
  const double to_m = span.stations.back().s_m;
  for (const map::Lane& lane : stretch.road->sections[stretch.section].lanes) {
    if (lane.marks.empty()) continue;
    const Border border = OuterBorder(stretch, lane.id);
    const map::Mark* last = &map::RecordAt(lane.marks, to_m);
    for (const map::Mark* mark = &map::RecordAt(lane.marks, from_m);
         mark <= last; ++mark) {
      for (const map::MarkLine& line : mark->lines) {
        DrawLine(site, span, border, line, Decal::Kind::kPaint, meshes);
      }
      if (mark->type == map::MarkType::kGrass) {
        DrawLine(site, span, border,
                 {.s_m = mark->s_m,
                  .end_s_m = mark->end_s_m,
                  .width_m = std::max(mark->width_m, 0.3)},
                 Decal::Kind::kGrass, meshes);
      }
    }
    if (map::RecordAt(lane.marks, (from_m + to_m) / 2).type ==
        map::MarkType::kCurb) {
      DrawKerbMark(site, span, border, meshes);
    }
  }
}

}  // namespace roadlens::render

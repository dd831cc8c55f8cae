// The marks along the borders of lanes: lines, strips of grass and kerbstones.

#include <algorithm>
#include <cmath>

#include "render/town/decal.h"
#include "render/town/roads.h"

namespace roadlens::render {
namespace {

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

#include "render/town/painted_objects.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "map/surface.h"
#include "render/town/lettering.h"

namespace roadlens::render {
namespace {

using absl::StrContains;

constexpr double kLineWidthM = 0.125;
constexpr double kStopLineWidthM = 0.45;
constexpr double kLongestPieceM = 6;

class RoadPainter {
 public:
  explicit RoadPainter(std::vector<Decal>& decals) : decals_(decals) {}

  map::MarkColor color = map::MarkColor::kWhite;
  bool crosswalk = false;

  void Bar(const Vec3& from_m, const Vec3& to_m, double width_m) {
    const Vec2 along_m(to_m - from_m);
    const double pieces = std::ceil(glm::length(along_m) / kLongestPieceM);
    for (int i = 0; i < pieces; ++i) {
      const Vec3 middle_m = glm::mix(from_m, to_m, (i + 0.5) / pieces);
      Area(Rectangle(middle_m, Direction(along_m),
                     Vec2(glm::length(along_m) / pieces, width_m) / 2.0),
           middle_m.z);
    }
  }

  void Line(const map::ObjectMarking& line) {
    const double period_m = line.dash_m + line.gap_m;
    double walked_m = 0;
    for (size_t i = 1; i < line.points_m.size(); ++i) {
      const Vec3& from_m = line.points_m[i - 1];
      const Vec3& to_m = line.points_m[i];
      const double length_m = glm::distance(from_m, to_m);
      if (line.gap_m <= 0) Bar(from_m, to_m, line.width_m);
      if (line.gap_m <= 0 || length_m == 0) continue;
      for (double start_m = -std::fmod(walked_m, period_m); start_m < length_m;
           start_m += period_m) {
        const auto at = [&](double distance_m) {
          return glm::mix(from_m, to_m,
                          std::clamp(distance_m / length_m, 0.0, 1.0));
        };
        Bar(at(start_m), at(start_m + line.dash_m), line.width_m);
      }
      walked_m += length_m;
    }
  }

  // Fills `outline` with stripes that run across the unit vector `step`.
  void Stripes(const std::vector<Vec3>& outline_m, Vec2 step, double width_m,
               double pitch_m) {
    const Polygon plan(outline_m.begin(), outline_m.end());
    const PlanBounds bounds_m = BoundsInPlan(plan);
    const double reach_m = glm::length(bounds_m.extent());
    const auto count = static_cast<int>(reach_m / pitch_m) + 1;
    for (const auto& [a, b, c] : Triangulate(plan)) {
      const Slope slope =
          Slope::Through(outline_m[a], outline_m[b], outline_m[c]);
      for (int i = -count; i <= count; ++i) {
        const Polygon piece =
            Intersect(Rectangle(bounds_m.center() + step * (i * pitch_m), step,
                                {width_m / 2, reach_m}),
                      {plan[a], plan[b], plan[c]});
        if (piece.size() < 3) continue;
        Area(piece, slope.HeightAt(BoundsInPlan(piece).center()));
      }
    }
  }

  // The word, stretched along the road as drivers see it foreshortened.
  void Word(const Pose& pose, const char* text) {
    const auto point = [&](Vec2f at) {
      return pose * Vec3(2.1 * at.y, 0.78 * at.x, 0);
    };
    for (const auto& [from, to] : Strokes(text)) {
      const Vec2f along = 0.085F * glm::normalize(to - from);
      const Vec2f across(-along.y, along.x);
      const Vec2f start = from - 0.5F * along;
      const Vec2f end = to + 0.5F * along;
      Area({point(start - across), point(end - across), point(end + across),
            point(start + across)},
           pose.position_m.z);
    }
  }

  // `name` says which of left, right and straight on it shows.
  void Arrow(const Pose& pose, const std::string& name) {
    const auto area = [&](std::initializer_list<Vec2> corners_m, double side) {
      Polygon plan;
      for (const Vec2& at_m : corners_m) {
        plan.push_back(pose * Vec3(at_m.x, side * at_m.y, 0));
      }
      Area(plan, pose.position_m.z);
    };
    const bool left = StrContains(name, "left") || StrContains(name, "4l");
    const bool right = StrContains(name, "right") || StrContains(name, "4r");
    const bool straight = StrContains(name, "straight") || (!left && !right);
    const double end_m = straight ? 1 : 0;
    area({{-1.8, -0.1}, {end_m, -0.1}, {end_m, 0.1}, {-1.8, 0.1}}, 1);
    if (straight) area({{1, -0.42}, {2.4, 0}, {1, 0.42}}, 1);
    for (const double side : {-1, 1}) {
      if (!(side < 0 ? left : right)) continue;
      area({{0, -0.1}, {0.6, 0.55}, {0.15, 0.55}, {-0.35, 0.1}}, side);
      area({{-0.35, 0.55}, {1.15, 0.55}, {0.55, 1.1}}, side);
    }
  }

  void Area(const Polygon& area, double z_m,
            Decal::Kind kind = Decal::Kind::kPaint) {
    decals_.push_back({area, z_m, color, kind, Vec3f(1), crosswalk});
  }

 private:
  std::vector<Decal>& decals_;
};

// On the road, and heading the way its lane's traffic goes.
Pose TrafficPose(const map::Road& road, double s_m, double t_m) {
  const map::CrossSection cross(road, s_m);
  const bool with_s = road.RunsWithS(cross.LaneAt(t_m).id);
  return UprightPose(cross.DrawnPoint(t_m),
                     Vec2(cross.forward()) * (with_s ? 1.0 : -1.0));
}

std::vector<Vec3> OutlineOf(const map::Object& object) {
  std::vector<Vec3> points_m;
  if (object.outlines.empty()) {
    const Pose pose = ToPose(object.transform);
    for (const Vec2& corner_m : Rectangle(
             {0, 0}, {1, 0}, Vec2(object.length_m, object.width_m) / 2.0)) {
      points_m.push_back(pose * Vec3(corner_m, 0));
    }
    return points_m;
  }
  for (const map::Corner& corner : object.outlines.front().corners) {
    points_m.push_back(corner.position_m);
  }
  return points_m;
}

// Zebra stripes, lines along the two long sides, or both.
void PaintCrosswalk(const std::vector<Vec3>& outline_m, const std::string& name,
                    RoadPainter painter) {
  painter.crosswalk = true;
  std::vector<std::pair<Vec3, Vec3>> sides_m;
  for (size_t i = 0; i < outline_m.size(); ++i) {
    sides_m.emplace_back(outline_m[i], outline_m[(i + 1) % outline_m.size()]);
  }
  if (sides_m.size() < 3) return;
  std::ranges::stable_sort(sides_m, std::greater(), [](const auto& side_m) {
    return glm::distance(side_m.first, side_m.second);
  });
  const bool simple = StrContains(name, "simple");
  if (!simple) {
    painter.Stripes(outline_m, Direction(sides_m[0].second - sides_m[0].first),
                    0.55, 1.15);
  }
  if (simple || StrContains(name, "ladder")) {
    for (const int i : {0, 1})
      painter.Bar(sides_m[i].first, sides_m[i].second, 0.25);
  }
}

std::string NameOf(const map::Object& object) {
  return absl::AsciiStrToLower(object.name + " " + object.subtype);
}

// The lines and hatched areas that RoadRunner writes as untyped objects.
void PaintByName(const map::Object& object, const std::string& name,
                 RoadPainter& painter) {
  std::vector<Vec3> points_m = OutlineOf(object);
  if (points_m.size() < 2) return;
  const bool chevron = StrContains(name, "chevron");
  if (chevron || StrContains(name, "hatch")) {
    const Vec2 side = Direction(points_m[1] - points_m[0]);
    if (!chevron) painter.color = map::MarkColor::kYellow;
    painter.Stripes(points_m, Direction(side + RightOf(side)),
                    chevron ? 0.35 : 0.14, 2);
    if (!chevron)
      painter.Stripes(points_m, Direction(side - RightOf(side)), 0.14, 2);
    points_m.push_back(points_m.front());
  } else if (object.type == "roadmark" &&
             (object.outlines.empty() || object.outlines.front().closed)) {
    return painter.Stripes(points_m, {1, 0}, kLongestPieceM, kLongestPieceM);
  }
  const double dash_m = StrContains(name, "short") ? 0.6 : 3;
  painter.Line(
      {.points_m = std::move(points_m),
       .width_m = StrContains(name, "stopline") ? kStopLineWidthM : kLineWidthM,
       .dash_m = dash_m,
       .gap_m = StrContains(name, "dashed") ? 2 * dash_m : 0});
}

void PaintObject(const Site& site, const map::Object& object,
                 RoadPainter painter) {
  const std::string name = NameOf(object);
  if (object.type == "parkingspace") {
    std::vector<Vec3> outline_m = OutlineOf(object);
    const Polygon plan(outline_m.begin(), outline_m.end());
    for (const auto& [a, b, c] : Triangulate(plan)) {
      painter.Area({plan[a], plan[b], plan[c]}, outline_m[a].z,
                   Decal::Kind::kParkingPad);
    }
    if (object.markings.empty() && !outline_m.empty()) {
      outline_m.push_back(outline_m.front());
      painter.Line({outline_m, kLineWidthM});
    }
  }
  for (const map::ObjectMarking& marking : object.markings) {
    painter.color = marking.color;
    painter.Line(marking);
  }
  if (!object.markings.empty() || !IsPaint(object) ||
      object.type == "parkingspace") {
    return;
  }
  if (StrContains(name, "yellow")) painter.color = map::MarkColor::kYellow;
  if (object.type == "crosswalk") {
    PaintCrosswalk(OutlineOf(object), name, painter);
  } else if (StrContains(name, "arrow")) {
    painter.Arrow(
        TrafficPose(site.map.roads()[object.road], object.s_m, object.t_m),
        name);
  } else if (!StrContains(name, "stencil")) {
    PaintByName(object, name, painter);
  }
}

// A line across each lane that `signal` governs.
void PaintStopLines(const Site& site, const map::Signal& signal,
                    RoadPainter& painter) {
  for (const auto& [ref, s_m] : signal.lanes) {
    const map::Lane& lane = site.map.network().lane(ref);
    if (!lane.carries_traffic) continue;
    const map::CrossSection cross(site.map.roads()[ref.road], ref.section, s_m);
    painter.Bar(cross.DrawnPoint(lane, cross.InnerT(lane)),
                cross.DrawnPoint(lane, cross.OuterT(lane)), kStopLineWidthM);
  }
}

// From kerb to kerb, starting at the signal.
void PaintCrosswalk(const map::Road& road, const map::Signal& signal,
                    RoadPainter& painter) {
  const double depth_m = std::clamp(signal.value.value_or(3), 2.0, 8.0);
  const double s_m = std::min(signal.s_m, road.length_m - depth_m);
  const map::CrossSection start(road, s_m + 0.3);
  const map::CrossSection end(road, s_m + depth_m - 0.6);
  double right_m = map::kInfinity;
  double left_m = -map::kInfinity;
  for (const map::Lane& lane : start.section().lanes) {
    if (!lane.carries_traffic) continue;
    right_m = std::min({right_m, start.InnerT(lane), start.OuterT(lane)});
    left_m = std::max({left_m, start.InnerT(lane), start.OuterT(lane)});
  }
  if (left_m <= right_m) return;
  PaintCrosswalk({start.RoadPoint(right_m), start.RoadPoint(left_m),
                  end.RoadPoint(left_m), end.RoadPoint(right_m)},
                 "", painter);
}

void PaintSignal(const Site& site, const map::Signal& signal,
                 RoadPainter painter) {
  const map::Road& road = site.map.roads()[signal.road];
  const std::string name = absl::AsciiStrToLower(signal.name);
  if (signal.kind == map::SignalKind::kPaintedStop) {
    painter.Word(TrafficPose(road, signal.s_m, signal.t_m), "STOP");
  } else if (signal.kind == map::SignalKind::kPaintedStopLine) {
    PaintStopLines(site, signal, painter);
  } else if (signal.kind == map::SignalKind::kPaintedCrosswalk) {
    PaintCrosswalk(road, signal, painter);
  } else if (signal.kind == map::SignalKind::kPaintedOther &&
             (StrContains(name, "arrow") || signal.type == "297")) {
    painter.Arrow(TrafficPose(road, signal.s_m, signal.t_m), name);
  }
}

}  // namespace

bool IsPaint(const map::Object& object) {
  if (object.type == "crosswalk" || object.type == "roadmark" ||
      object.type == "parkingspace") {
    return true;
  }
  const std::string name = NameOf(object);
  return object.height_m < 0.05 &&
         std::ranges::any_of(
             std::array{"stencil", "arrow", "stopline", "solid", "dashed",
                        "chevron", "hatch"},
             [&](const char* word) { return StrContains(name, word); });
}

std::vector<Decal> CollectDecals(const Site& site) {
  std::vector<Decal> decals;
  for (const map::Object& object : site.map.objects()) {
    PaintObject(site, object, RoadPainter(decals));
  }
  for (const map::Signal& signal : site.map.signals()) {
    PaintSignal(site, signal, RoadPainter(decals));
  }
  return decals;
}

}  // namespace roadlens::render

#include "map/surface.h"

#include <algorithm>
#include <cmath>

#include "map/centre.h"

namespace roadlens::map {

LaneHeight DrawnHeight(const Lane& lane, double s_m) {
  if (!lane.heights.empty()) {
    return lane.heights[0].s_m <= s_m ? RecordAt(lane.heights, s_m)
                                      : LaneHeight{};
  }
  const bool raised = lane.type == kLaneSidewalk ||
                      (lane.type == kLaneNone && (lane.type_name == "walking" ||
                                                  lane.type_name == "curb"));
  return raised ? LaneHeight{0, kKerbHeightM, kKerbHeightM} : LaneHeight{};
}

CrossSection::CrossSection(const Road& road, int section_index, double s_m)
    : road_(&road),
      section_(&road.sections[section_index]),
      s_m_(std::clamp(s_m, section_->s_m, section_->end_s_m)),
      record_s_m_(RecordS(*section_, s_m_)) {
  Evaluate();
}

void CrossSection::Evaluate() {
  const Frame frame = FrameAt(RecordAt(road_->geometries, record_s_m_), s_m_);
  origin_m_ = frame.point_m;
  tangent_ = frame.tangent;
  elevation_m_ = road_->elevation_m.PieceAt(record_s_m_).At(s_m_);
  const double roll_rad =
      road_->superelevation_rad.PieceAt(record_s_m_).At(s_m_);
  cos_roll_ = roll_rad == 0 ? 1 : std::cos(roll_rad);
  sin_roll_ = roll_rad == 0 ? 0 : std::sin(roll_rad);
  if (const Profile* border = LevelFrom(*section_, -1)) {
    level_right_t_m_ = border->PieceAt(record_s_m_).At(s_m_);
  }
  if (const Profile* border = LevelFrom(*section_, 1)) {
    level_left_t_m_ = border->PieceAt(record_s_m_).At(s_m_);
  }
}

double CrossSection::OuterT(const Lane& lane) const {
  return lane.outer_t_m.PieceAt(record_s_m_).At(s_m_);
}

const Lane& CrossSection::LaneAt(double t_m) const {
  const std::vector<Lane>& lanes = section_->lanes;
  const auto left = std::partition_point(
      lanes.begin(), lanes.end(),
      [&](const Lane& lane) { return OuterT(lane) < t_m; });
  if (left == lanes.end()) return lanes.back();
  // A right lane lies to the left of its outer border.
  return left->id > 0 || left == lanes.begin() ? *left : *(left - 1);
}

double CrossSection::ShapeHeight(double t_m) const {
  if (road_->shapes.empty()) return 0;
  const ShapePair shapes = ShapesAt(*road_, record_s_m_);
  return std::lerp(shapes.heights_m[0]->At(t_m), shapes.heights_m[1]->At(t_m),
                   shapes.blend.At(s_m_));
}

Vec3 CrossSection::Point(double t_m, double height_m, bool level) const {
  const double tilted_m =
      std::min(std::max(t_m, level_right_t_m_), level_left_t_m_);
  const double above_m = ShapeHeight(tilted_m) + (level ? 0 : height_m);
  const double left_m =
      tilted_m * cos_roll_ - above_m * sin_roll_ + (t_m - tilted_m);
  const double z_m = elevation_m_ + tilted_m * sin_roll_ + above_m * cos_roll_ +
                     (level ? height_m : 0);
  return Vec3(origin_m_.x, -origin_m_.y, z_m) + left_m * left();
}

Vec3 CrossSection::RoadPoint(double t_m) const { return Point(t_m, 0, false); }

Vec3 CrossSection::DrawnPoint(const Lane& lane, double t_m) const {
  const LaneHeight height = DrawnHeight(lane, record_s_m_);
  double height_m = height.inner_m;
  if (height.outer_m != height.inner_m) {
    const double inner_m = InnerT(lane);
    const double span_m = OuterT(lane) - inner_m;
    const double part = span_m == 0 ? 0 : (t_m - inner_m) / span_m;
    height_m += std::clamp(part, 0.0, 1.0) * (height.outer_m - height.inner_m);
  }
  return Point(t_m, height_m, lane.level);
}

Vec3 CrossSection::DrawnNormal(const Lane& lane, double t_m) const {
  const Cubic roll_rad = road_->superelevation_rad.PieceAt(record_s_m_);
  const LaneHeight height = DrawnHeight(lane, record_s_m_);
  if (roll_rad.IsZero() && road_->shapes.empty() &&
      height.inner_m == height.outer_m &&
      road_->elevation_m.PieceAt(record_s_m_).Slope(s_m_) == 0) {
    return {0, 0, 1};
  }
  // Differences over a short step on the same records, towards the lane's
  // middle and the geometry's.
  constexpr double kStepM = 1e-3;
  const Geometry& geometry = RecordAt(road_->geometries, record_s_m_);
  const double ds_m = std::min(kStepM, geometry.length_m / 2);
  CrossSection next = *this;
  next.s_m_ += s_m_ < geometry.s_m + geometry.length_m / 2 ? ds_m : -ds_m;
  next.Evaluate();
  const double dt_m = 2 * t_m < InnerT(lane) + OuterT(lane) ? kStepM : -kStepM;
  const Vec3 point_m = DrawnPoint(lane, t_m);
  const Vec3 normal = glm::cross(next.DrawnPoint(lane, t_m) - point_m,
                                 DrawnPoint(lane, t_m + dt_m) - point_m);
  const double length = std::copysign(glm::length(normal), normal.z);
  return std::isnormal(length) ? normal / length : Vec3(0, 0, 1);
}

double NextBreakpoint(const Road& road, const Section& section,
                      const Lane& lane, double s_m) {
  double next_m = NextStart(road.geometries, s_m, section.end_s_m);
  next_m = NextStart(road.elevation_m.pieces, s_m, next_m);
  next_m = NextStart(road.superelevation_rad.pieces, s_m, next_m);
  next_m = NextStart(road.shapes, s_m, next_m);
  // The outer border changes wherever the offset or an inner width does.
  next_m = NextStart(lane.outer_t_m.pieces, s_m, next_m);
  return NextStart(lane.heights, s_m, next_m);
}

std::vector<double> Breakpoints(const Road& road, int section_index) {
  const Section& section = road.sections[section_index];
  std::vector<double> points_m = {section.s_m};
  for (const Lane& lane : section.lanes) {
    for (double s_m = section.s_m; s_m < section.end_s_m;) {
      s_m = NextBreakpoint(road, section, lane, s_m);
      points_m.push_back(s_m);
    }
  }
  std::ranges::sort(points_m);
  points_m.erase(std::unique(points_m.begin(), points_m.end()), points_m.end());
  return points_m;
}

}  // namespace roadlens::map

#ifndef ROADLENS_MAP_SURFACE_H_
#define ROADLENS_MAP_SURFACE_H_

// Evaluates the road surface. Results are in the world frame (core/pose.h).
// Everything here is thread-safe.

#include <vector>

#include "core/vector.h"
#include "map/box.h"
#include "map/road.h"

namespace roadlens::map {

// How far a sidewalk or a kerb lane without a height record is drawn above the
// road, as in CARLA.
inline constexpr double kKerbHeightM = 0.1524;

// The drawn height of `lane` above the road at its two borders.
LaneHeight DrawnHeight(const Lane& lane, double s_m);

// The road across one s. Making it evaluates the reference line, so ask one
// object for all the points at that s. `road` must outlive it. Lanes passed to
// it must be elements of its section's `lanes`.
class CrossSection {
 public:
  // `s_m` is clamped to the section. Where a record starts exactly at the
  // section's end, the one before it is used.
  CrossSection(const Road& road, int section_index, double s_m);
  CrossSection(const Road& road, double s_m)
      : CrossSection(road, road.SectionIndexAt(s_m), s_m) {}

  const Section& section() const { return *section_; }
  double s_m() const { return s_m_; }
  // Level unit vectors: towards greater s, and towards greater t.
  Vec3 forward() const { return {tangent_.x, -tangent_.y, 0}; }
  Vec3 left() const { return {-tangent_.y, -tangent_.x, 0}; }

  double OuterT(const Lane& lane) const;
  double InnerT(const Lane& lane) const { return OuterT(Section::Inner(lane)); }
  // The lane that covers `t_m`; past the edge, the outermost on that side,
  // which may be the centre lane.
  const Lane& LaneAt(double t_m) const;

  // On the road, with superelevation and shape but without lane heights.
  Vec3 RoadPoint(double t_m) const;
  // On the drawn surface of `lane`, continued flat past its borders.
  Vec3 DrawnPoint(const Lane& lane, double t_m) const;
  Vec3 DrawnPoint(double t_m) const { return DrawnPoint(LaneAt(t_m), t_m); }
  // The upward unit normal there.
  Vec3 DrawnNormal(const Lane& lane, double t_m) const;

 private:
  Vec3 Point(double t_m, double height_m, bool level) const;
  double ShapeHeight(double t_m) const;
  void Evaluate();

  const Road* road_;
  const Section* section_;
  double s_m_;
  double record_s_m_;  // Picks the records.
  Vec2 origin_m_;      // These two are in OpenDRIVE's frame.
  Vec2 tangent_;
  double elevation_m_;
  double cos_roll_ = 1;
  double sin_roll_ = 0;
  double level_right_t_m_ = -kInfinity;  // Superelevation acts between these.
  double level_left_t_m_ = kInfinity;
};

// The first s after `s_m`, up to the section's end, where a record that shapes
// `lane` starts.
double NextBreakpoint(const Road& road, const Section& section,
                      const Lane& lane, double s_m);

// The section's two ends and every s between them where a geometry, elevation,
// superelevation, shape, offset, width or height record starts, in increasing
// order. The surface is smooth between neighbours and may jump at them.
std::vector<double> Breakpoints(const Road& road, int section_index);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_SURFACE_H_

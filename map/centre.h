#ifndef ROADLENS_MAP_CENTRE_H_
#define ROADLENS_MAP_CENTRE_H_

// A lane's centre curve, one smooth piece at a time, in the world frame.

#include <memory>

#include "absl/status/statusor.h"
#include "core/vector.h"
#include "map/road.h"
#include "map/waypoint.h"

namespace roadlens::map {

// The centre at one s, with derivatives by s.
struct CentrePoint {
  Vec3 point_m;
  Vec3 velocity;
  Vec3 accel;
  Vec2 road_forward;     // The reference line's direction.
  double turn_rate = 0;  // Of that, to the left.
};

// What is proved for every s in a range.
struct CentreBounds {
  double max_accel = 0;       // Of the exact curve.
  double point_error_m = 0;   // Of CentrePoint::point_m.
  double velocity_error = 0;  // Of CentrePoint::velocity.
  // The exact acceleration is within accel_radius + accel_drift * h of `accel`,
  // which is forward, left and up in the frame of any CentrePoint h away.
  Vec3f accel;
  float accel_radius = 0;
  float accel_drift = 0;

  // How far the exact curve can be from its chord over `span_m` of s.
  double SagM(double span_m) const { return max_accel * span_m * span_m / 8; }
};

// The same, for judging containment.
struct PlanBounds {
  double max_along_speed = 0;  // Of the centre, along the reference line.
  double max_edge_speed = 0;   // Of the lane's edges, across it.
  double max_turn_rate = 0;
  double edge_error_m = 0;  // Of the centre and the half width together.
  double forward_error = 0;
};

// The records that give a lane's centre around one s. The road must outlive it.
class CentrePiece {
 public:
  // Takes the records in force at `s_m`. `lane` is one of `section`'s.
  CentrePiece(const Road& road, const Section& section, const Lane& lane,
              double s_m);

  // The cost of one At.
  int terms() const { return terms_; }
  // The cost of one Bound or BoundInPlan.
  int bound_terms() const { return 4 * terms_; }
  const Geometry& geometry() const { return *geometry_; }
  const Cubic& width_m() const { return width_m_; }
  bool banked() const { return banking_ != nullptr; }
  // The t that picks the shape's records.
  Cubic ShapeT(double s_m) const;

  CentrePoint At(double s_m) const;
  double HalfWidthInPlan(double s_m) const;
  // The surface's tilt across the lane; positive lifts the side of greater t.
  double RollRad(double s_m) const;

  // Not finite if the range may hold a cusp of the reference line.
  CentreBounds Bound(double from_m, double to_m) const;
  PlanBounds BoundInPlan(double from_m, double to_m) const;

 private:
  // What only a road with superelevation or a shape needs.
  struct Banking {
    Cubic roll_rad;
    bool level = false;
    Cubic level_from_t_m;  // Where a level lane leaves the tilted surface.
    Cubic shapes_m[2];     // Over t, before and after s.
    Cubic shape_blend;     // From 0 at the first to 1 at the second.
  };
  template <class T>
  struct Offsets;

  template <class T>
  Offsets<T> OffsetsAt(const T& s_m) const;
  template <class T>
  auto HalfWidthAt(const T& s_m) const;

  const Geometry* geometry_;
  std::unique_ptr<Banking> banking_;
  Cubic outer_t_m_;
  Cubic width_m_;
  Cubic elevation_m_;
  double side_;  // 1 on the left, -1 on the right.
  double height_m_ = 0;
  double record_error_m_;
  int terms_;
};

// The innermost border on the side of `lane_id`'s sign beyond which lanes are
// level; null if none is.
const Profile* LevelFrom(const Section& section, int lane_id);

// The shapes before and after `s_m`, and the weight of the second by s.
struct ShapePair {
  const Profile* heights_m[2];
  Cubic blend;
};
// `road` must have shapes.
ShapePair ShapesAt(const Road& road, double s_m);

// The s that picks the records for `s_m` in `section`: at the section's end,
// those before it.
double RecordS(const Section& section, double s_m);

// The waypoint of `position`, which is on `piece` at `centre`. Returns
// FailedPrecondition if the centre has no direction there.
absl::StatusOr<Waypoint> ExactWaypoint(const Road& road, LaneType type,
                                       const LanePosition& position,
                                       const CentrePiece& piece,
                                       const CentrePoint& centre);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_CENTRE_H_

#ifndef ROADLENS_MAP_REFERENCE_LINE_H_
#define ROADLENS_MAP_REFERENCE_LINE_H_

#include <vector>

#include "core/vector.h"
#include "map/budget.h"
#include "map/enclosure.h"
#include "map/profile.h"

namespace roadlens::map {

// One <geometry> of a road's plan view, in OpenDRIVE's frame (y to the left).
// For points in the world frame use map/surface.h.
struct Geometry {
  enum class Kind { kLine, kArc, kSpiral, kCubic };

  // The start of a quadrature panel.
  struct Knot {
    double s_m = 0;     // Arc length from the geometry's start.
    double p = 0;       // A cubic's parameter,
    double p_rate = 0;  // and its derivative by arc length.
    Vec2 local_m;       // A spiral's point, before it is turned and moved.
  };

  Kind kind = Kind::kLine;
  double s_m = 0;
  double length_m = 0;  // At least as far as the next geometry.
  double declared_length_m = 0;
  Vec2 origin_m;
  Vec2 direction{1, 0};       // Cosine and sine of the heading.
  double curvature = 0;       // 1/m at the start, positive to the left.
  double curvature_rate = 0;  // 1/m^2.
  Cubic u, v;                 // poly3 and paramPoly3, as functions of p.
  double speed = 1;           // Metres of curve per metre of s.
  std::vector<Knot> knots;    // Spirals and cubics; the last is the end.
  double quadrature_error_m = 0;
};

// Completes a spiral: makes its knots. Returns false if `ledger` refuses.
[[nodiscard]] bool PrepareSpiral(Geometry& spiral, BuildLedger& ledger);
// Completes a cubic whose parameter runs from 0 to `end_p`: makes its knots,
// and sets its speed so that length_m of s covers all of it.
[[nodiscard]] bool PrepareCubic(Geometry& cubic, double end_p,
                                BuildLedger& ledger);

// The cost of one FrameAt.
int FrameTerms(const Geometry& geometry);

struct Frame {
  Vec2 point_m;
  Vec2 tangent;           // A unit vector.
  double turn_rate = 0;   // Of the heading, per metre of s.
  double turn_accel = 0;  // Its derivative.

  Vec2 normal() const { return {-tangent.y, tangent.x}; }
};

// `s_m` must be within the geometry.
Frame FrameAt(const Geometry& geometry, double s_m);

// What holds for every s in a range. The errors are those of FrameAt.
struct FrameEnclosure {
  double point_error_m = 0;
  double tangent_error = 0;
  Enclosure speed;
  Enclosure turn_rate;
  Enclosure turn_accel;
};

// Not finite if the range may hold a cusp.
FrameEnclosure EncloseFrame(const Geometry& geometry, double from_m,
                            double to_m);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_REFERENCE_LINE_H_

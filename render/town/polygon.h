#ifndef ROADLENS_RENDER_TOWN_POLYGON_H_
#define ROADLENS_RENDER_TOWN_POLYGON_H_

// Geometry in plan: points are x and y of the world frame, in metres.

#include <array>
#include <cmath>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/pose.h"
#include "core/vector.h"
#include "render/scene/mesh.h"

namespace roadlens::render {

// Corners in order, either way round.
using Polygon = absl::InlinedVector<Vec2, 8>;
using PlanBounds = BoundsOf<Vec2>;

inline double Cross(Vec2 a, Vec2 b) { return a.x * b.y - a.y * b.x; }
// Turns +x into +y.
inline Vec2 RightOf(Vec2 forward) { return {-forward.y, forward.x}; }
// The unit vector along `vector`, or +x if that is zero.
Vec2 Direction(Vec2 vector);
// An upright frame whose x is the unit vector `forward`.
Pose UprightPose(const Vec3& position_m, Vec2 forward);

// `extent_m` holds half sizes along and across the unit vector `forward`.
Polygon Rectangle(Vec2 center_m, Vec2 forward, Vec2 extent_m);
inline Polygon Square(Vec2 center_m, double extent_m) {
  return Rectangle(center_m, {1, 0}, Vec2(extent_m));
}

PlanBounds BoundsInPlan(const Polygon& polygon);
// Positive if the corners turn from +x toward +y.
double SignedArea(const Polygon& polygon);

// The part of `subject` inside `window`. Both are convex. It has under three
// corners if they do not overlap.
Polygon Intersect(Polygon subject, const Polygon& window);
// Whether they share more than a square centimetre.
inline bool Overlap(const Polygon& a, const Polygon& b) {
  return std::abs(SignedArea(Intersect(a, b))) > 1e-4;
}

// Cuts a simple polygon into triangles, as indices of its corners. One that
// crosses itself gives some triangles or none.
std::vector<std::array<int, 3>> Triangulate(const Polygon& polygon);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_POLYGON_H_

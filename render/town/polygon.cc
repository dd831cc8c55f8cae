#include "render/town/polygon.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace roadlens::render {

Vec2 Direction(Vec2 vector) {
  const double length = glm::length(vector);
  return length > 1e-12 ? vector / length : Vec2(1, 0);
}

Pose UprightPose(const Vec3& position_m, Vec2 forward) {
  return {Mat3(Vec3(forward, 0), Vec3(RightOf(forward), 0), Vec3(0, 0, 1)),
          position_m};
}

Polygon Rectangle(Vec2 center_m, Vec2 forward, Vec2 extent_m) {
  const Vec2 along_m = forward * extent_m.x;
  const Vec2 across_m = RightOf(forward) * extent_m.y;
  return {center_m - along_m + across_m, center_m + along_m + across_m,
          center_m + along_m - across_m, center_m - along_m - across_m};
}

PlanBounds BoundsInPlan(const Polygon& polygon) {
  PlanBounds bounds;
  for (const Vec2& corner : polygon) bounds.Add(corner);
  return bounds;
}

double SignedArea(const Polygon& polygon) {
  double twice = 0;
  for (size_t i = 2; i < polygon.size(); ++i) {
    twice += Cross(polygon[i - 1] - polygon[0], polygon[i] - polygon[0]);
  }
  return twice / 2;
}

// Sutherland and Hodgman (1974).
Polygon Intersect(Polygon subject, const Polygon& window) {
  const double area = SignedArea(window);
  if (area == 0) return {};
  Vec2 from = window.back();
  for (const Vec2& to : window) {
    if (subject.size() < 3) break;
    const Vec2 edge = (to - from) * (area > 0 ? 1.0 : -1.0);
    Polygon kept;
    Vec2 last = subject.back();
    double last_depth = Cross(edge, last - from);
    for (const Vec2& corner : subject) {
      const double depth = Cross(edge, corner - from);
      if (depth * last_depth < 0) {
        kept.push_back(
            glm::mix(last, corner, last_depth / (last_depth - depth)));
      }
      if (depth >= 0) kept.push_back(corner);
      last = corner;
      last_depth = depth;
    }
    subject = std::move(kept);
    from = to;
  }
  return subject;
}

// Ear clipping (Meisters, 1975).
std::vector<std::array<int, 3>> Triangulate(const Polygon& polygon) {
  std::vector<int> ring(polygon.size());
  std::iota(ring.begin(), ring.end(), 0);
  if (SignedArea(polygon) < 0) std::ranges::reverse(ring);
  std::vector<std::array<int, 3>> triangles;
  for (size_t at = 0, misses = 0; ring.size() >= 3 && misses < ring.size();) {
    at %= ring.size();
    const std::array<int, 3> ear = {ring[(at + ring.size() - 1) % ring.size()],
                                    ring[at], ring[(at + 1) % ring.size()]};
    const Vec2& a = polygon[ear[0]];
    const Vec2& b = polygon[ear[1]];
    const Vec2& c = polygon[ear[2]];
    const auto inside = [&](int corner) {
      const Vec2& p = polygon[corner];
      return p != a && p != b && p != c && Cross(b - a, p - a) >= 0 &&
             Cross(c - b, p - b) >= 0 && Cross(a - c, p - c) >= 0;
    };
    const double turn = Cross(b - a, c - b);
    if (turn < 0 || (turn > 0 && std::ranges::any_of(ring, inside))) {
      ++at;
      ++misses;
      continue;
    }
    if (turn > 0) triangles.push_back(ear);
    ring.erase(ring.begin() + static_cast<ptrdiff_t>(at));
    misses = 0;
  }
  return triangles;
}

}  // namespace roadlens::render

#include "tests/map/oracle.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "tests/map/xodr.h"

namespace roadlens::map {
namespace {

using Complex = std::complex<Real>;

constexpr int kCells = 1024;
constexpr int kSamples = 96;

Real At(const Terms& f, Real x) {
  return f[0] + f[1] * x + f[2] * x * x + f[3] * x * x * x;
}

bool IsCubic(const OracleCurve& curve) { return curve.u != Terms{}; }

// By a parameter that runs from 0 to 1.
Complex Velocity(const OracleCurve& curve, Real p) {
  if (IsCubic(curve)) {
    const auto slope = [p](const Terms& f) {
      return f[1] + 2 * p * f[2] + 3 * p * p * f[3];
    };
    return {slope(curve.u), slope(curve.v)};
  }
  const Real change = Real{curve.end_curvature} - curve.start_curvature;
  return std::polar<Real>(
      curve.length,
      curve.length * p * (curve.start_curvature + change * p / 2));
}

Complex Boole(const OracleCurve& curve, Real from, Real to) {
  Complex sum;
  int i = 0;
  for (const Real weight : {7, 32, 12, 32, 7}) {
    const Complex velocity = Velocity(curve, from + (to - from) * i++ / 4);
    sum +=
        weight * (IsCubic(curve) ? std::sqrt(std::norm(velocity)) : velocity);
  }
  return sum * ((to - from) / 90);
}

std::string PolyXml(const std::string& name, const Terms& f) {
  return Poly(name, 0, f[0], f[1], f[2], f[3]);
}

std::string CurveXml(const OracleCurve& curve) {
  if (!IsCubic(curve)) {
    return absl::StrFormat(R"(<spiral curvStart="%.17g" curvEnd="%.17g"/>)",
                           curve.start_curvature, curve.end_curvature);
  }
  std::string xml = R"(<paramPoly3 pRange="normalized")";
  for (int i = 0; i < 4; ++i) {
    absl::StrAppendFormat(&xml, R"( %cU="%.17g" %cV="%.17g")", 'a' + i,
                          curve.u[i], 'a' + i, curve.v[i]);
  }
  return xml + "/>";
}

}  // namespace

OracleRoad::OracleRoad(OracleSpec spec) : spec_(std::move(spec)) {
  double s = 0;
  Place end = {{spec_.x, spec_.y}, std::polar<Real>(1, spec_.heading)};
  for (const OracleCurve& curve : spec_.curves) {
    Piece piece = {curve,
                   s,
                   static_cast<double>(end.point.real()) + curve.jump,
                   static_cast<double>(end.point.imag()),
                   static_cast<double>(std::arg(end.direction)),
                   {Complex()}};
    for (int i = 0; i < kCells; ++i) {
      piece.table.push_back(piece.table.back() + Boole(curve, i / Real{kCells},
                                                       (i + 1) / Real{kCells}));
    }
    s += curve.length;
    end = Locate(piece, s);
    pieces_.push_back(std::move(piece));
  }
}

OracleRoad::Place OracleRoad::Locate(const Piece& piece, Real s) {
  const OracleCurve& curve = piece.curve;
  Real p = (s - piece.s) / curve.length;
  const auto integral = [&](Real to) {
    const int cell = std::clamp(static_cast<int>(to * kCells), 0, kCells - 1);
    return piece.table[cell] + Boole(curve, cell / Real{kCells}, to);
  };
  Complex local;
  if (IsCubic(curve)) {
    const Real arc = p * piece.table.back().real();
    const auto after = std::partition_point(
        piece.table.begin(), piece.table.end(),
        [arc](const Complex& length) { return length.real() < arc; });
    p = (after - piece.table.begin()) / Real{kCells};
    for (int i = 0; i < 4; ++i) {
      p -= (integral(p).real() - arc) / std::abs(Velocity(curve, p));
    }
    local = {At(curve.u, p), At(curve.v, p)};
  } else {
    local = integral(p);
  }
  const Complex turn = std::polar<Real>(1, piece.heading);
  const Complex velocity = Velocity(curve, p);
  return {Complex(piece.x, piece.y) + turn * local,
          turn * velocity / std::abs(velocity)};
}

std::string OracleRoad::Xml(const std::string& id) const {
  RoadXml road = {.id = id,
                  .length = length(),
                  .plan = "",
                  .elevation = PolyXml("elevation", spec_.elevation),
                  .lateral = PolyXml("superelevation", spec_.roll)};
  for (const Piece& piece : pieces_) {
    road.plan += GeometryXml(CurveXml(piece.curve), piece.curve.length, piece.s,
                             piece.x, piece.y, piece.heading);
  }
  std::string right;
  for (int i = 0; i < lanes(); ++i) {
    right += LaneXml(-1 - i, PolyXml("width", spec_.widths[i]));
  }
  road.lanes = PolyXml("laneOffset", spec_.offset) + SectionXml("", right);
  return road.Text();
}

std::array<Real, 3> OracleRoad::PointOn(const Piece& piece, int lane_id, Real s,
                                        Real across) const {
  Real t = At(spec_.offset, s) +
           At(spec_.widths[-1 - lane_id], s) * (1 + across) / 2;
  for (int i = 0; i < -lane_id; ++i) t -= At(spec_.widths[i], s);
  const Place place = Locate(piece, s);
  const Real roll = At(spec_.roll, s);
  const Complex plan =
      place.point + place.direction * Complex(0, t * std::cos(roll));
  return {plan.real(), -plan.imag(),
          At(spec_.elevation, s) + t * std::sin(roll)};
}

std::array<Real, 3> OracleRoad::Point(int lane_id, Real s, Real across) const {
  const Piece* on = pieces_.data();
  for (const Piece& piece : pieces_) {
    if (piece.s <= s) on = &piece;
  }
  return PointOn(*on, lane_id, s, across);
}

Real OracleRoad::Distance(const Piece& piece, int lane_id, Real s,
                          const Vec3& point) const {
  const auto [x, y, z] = PointOn(piece, lane_id, s, 0);
  return std::hypot(x - point.x, y - point.y, z - point.z);
}

Real OracleRoad::DistanceAt(int lane_id, Real s, const Vec3& point) const {
  Real least = INFINITY;
  for (const Piece& piece : pieces_) {
    if (s >= piece.s && s <= piece.s + piece.curve.length) {
      least = std::min(least, Distance(piece, lane_id, s, point));
    }
  }
  return least;
}

Real OracleRoad::LeastDistance(int lane_id, const Vec3& point) const {
  Real least = INFINITY;
  for (const Piece& piece : pieces_) {
    const Real span = Real{piece.s + piece.curve.length} - piece.s;
    const auto at = [&](Real sample) {
      return Distance(piece, lane_id, piece.s + span * sample / kSamples,
                      point);
    };
    std::array<Real, kSamples + 1> samples;
    for (int i = 0; i <= kSamples; ++i) samples[i] = at(i);
    // Narrows every local minimum by golden sections.
    for (int i = 0; i <= kSamples; ++i) {
      const int before = std::max(i - 1, 0);
      const int after = std::min(i + 1, kSamples);
      if (samples[i] > samples[before] || samples[i] > samples[after]) continue;
      Real near = before;
      Real far = after;
      Real best = i;
      Real value = samples[i];
      for (int step = 0; step < 70; ++step) {
        if (std::abs(far - best) < std::abs(near - best)) std::swap(near, far);
        const Real trial = best + 0.381966L * (far - best);
        if (const Real distance = at(trial); distance < value) {
          near = std::exchange(best, trial);
          value = distance;
        } else {
          far = trial;
        }
      }
      least = std::min(least, value);
    }
  }
  return least;
}

}  // namespace roadlens::map

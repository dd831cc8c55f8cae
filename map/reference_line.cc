#include "map/reference_line.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "map/jet.h"

namespace roadlens::map {
namespace {

// The 8-point Gauss-Legendre rule.
constexpr int kGaussPoints = 8;
constexpr double kGaussNodes[] = {
    -0.96028985649753623168, -0.79666647741362673959, -0.52553240991632898582,
    -0.18343464249564980494, 0.18343464249564980494,  0.52553240991632898582,
    0.79666647741362673959,  0.96028985649753623168};
constexpr double kGaussWeights[] = {
    0.10122853629037625915, 0.22238103445337447054, 0.31370664587788728734,
    0.36268378337836198297};

// If the integrand is analytic and at most M in size within kDisc half-widths h
// of a panel's middle, the rule's error is at most kGaussError M h: theorem
// 19.3 of Trefethen, Approximation Theory and Approximation Practice, with
// rho = 4 + sqrt(15). It then holds for any first part of the panel too.
constexpr double kDisc = 4;
constexpr double kGaussError = 2.1e-14;

// Newton's error starts below a third of its basin and is squared each time.
constexpr int kNewtonSteps = 6;
// Panels this many halvings deep are taken to hold a cusp.
constexpr int kMaxPanelDepth = 40;

struct GaussPanel {
  GaussPanel(double from, double to)
      : half((to - from) / 2), middle(from + half) {}

  double Node(int i) const { return middle + half * kGaussNodes[i]; }
  // value(i) is the integrand at Node(i).
  template <class Function>
  auto Integrate(const Function& value) const -> decltype(value(0)) {
    decltype(value(0)) sum{};
    for (int i = 0; i < kGaussPoints / 2; ++i) {
      sum += kGaussWeights[i] * (value(i) + value(kGaussPoints - 1 - i));
    }
    return half * sum;
  }

  double half;
  double middle;
};

Vec2 Turn(const Vec2& direction, const Vec2& local) {
  return {direction.x * local.x - direction.y * local.y,
          direction.y * local.x + direction.x * local.y};
}

Vec2 SpiralTangent(const Geometry& spiral, double x) {
  const double angle = x * (spiral.curvature + x * spiral.curvature_rate / 2);
  return {std::cos(angle), std::sin(angle)};
}

Vec2 SpiralPoint(const Geometry& spiral, const Geometry::Knot& knot, double x) {
  const GaussPanel panel(knot.s_m, x);
  return knot.local_m + panel.Integrate([&](int i) {
    return SpiralTangent(spiral, panel.Node(i));
  });
}

// A bound on the turn of an arc or a spiral, and on the terms that give it.
double TurnMagnitude(const Geometry& g) {
  return g.length_m *
         (std::abs(g.curvature) + g.length_m * std::abs(g.curvature_rate));
}

inline double CubicSpeed(const Geometry& cubic, double p) {
  return std::sqrt(Square(cubic.u.Slope(p)) + Square(cubic.v.Slope(p)));
}

double CubicLength(const Geometry& cubic, double from_p, double to_p) {
  const GaussPanel panel(from_p, to_p);
  // A loop of its own, so that the square roots are vectorized.
  double speeds[kGaussPoints];
  for (int i = 0; i < kGaussPoints; ++i) {
    speeds[i] = CubicSpeed(cubic, panel.Node(i));
  }
  return panel.Integrate([&](int i) { return speeds[i]; });
}

// A bound on the sizes of the terms of the cubic's velocity, up to `p`.
double SpeedMagnitude(const Geometry& cubic, double p) {
  const auto slope = [p](const Cubic& f) {
    return Cubic{0, f.b, 2 * f.c, 3 * f.d}.Magnitude(p);
  };
  return slope(cubic.u) + slope(cubic.v);
}

bool AddCubicPanels(Geometry& cubic, double from_p, double to_p, int depth,
                    BuildLedger& ledger) {
  if (!ledger.Charge(&BuildWork::terms, kGaussPoints)) return false;
  const double half = (to_p - from_p) / 2;
  const double middle = from_p + half;
  const Jet<double> u = JetAt(cubic.u, middle);
  const Jet<double> v = JetAt(cubic.v, middle);
  const double speed = std::hypot(u.rate, v.rate);
  const double rounding = 32 * kUnitRoundoff * SpeedMagnitude(cubic, to_p);
  // While the velocity cannot change by its own size on the disc, the speed is
  // analytic there, and less than twice that at the middle.
  const double disc = kDisc * half;
  const double change = disc * (std::hypot(u.accel, v.accel) +
                                3 * disc * std::hypot(cubic.u.d, cubic.v.d));
  const bool analytic = change + rounding < speed;
  if (!analytic && depth < kMaxPanelDepth && speed + change > 4 * rounding) {
    return AddCubicPanels(cubic, from_p, middle, depth + 1, ledger) &&
           AddCubicPanels(cubic, middle, to_p, depth + 1, ledger);
  }
  if (!ledger.Charge(&BuildWork::steps)) return false;
  const double s_m = cubic.knots.back().s_m + CubicLength(cubic, from_p, to_p);
  cubic.knots.push_back({s_m, to_p, 1 / CubicSpeed(cubic, to_p)});
  cubic.quadrature_error_m +=
      2 * half *
          ((analytic ? kGaussError * speed : speed + change) + rounding) +
      2 * kUnitRoundoff * s_m;
  return true;
}

// How far along the curve the point for a given s can be from the right one:
// the panel sums, the speed that comes from them, and Newton's residual.
double AlongError(const Geometry& cubic) {
  return 5 * cubic.quadrature_error_m;
}

double ParameterAt(const Geometry& cubic, double s_m) {
  const std::vector<Geometry::Knot>& knots = cubic.knots;
  const double arc_m = (s_m - cubic.s_m) * cubic.speed;
  if (arc_m >= knots.back().s_m) return knots.back().p;
  const Geometry::Knot& from = RecordAt(knots, arc_m);
  const Geometry::Knot& to = *(&from + 1);
  const double rest_m = arc_m - from.s_m;
  if (rest_m <= 0) return from.p;
  // Hermite's cubic is the first guess, except beside a cusp.
  const double panel_m = to.s_m - from.s_m;
  const double x = rest_m / panel_m;
  const double span = to.p - from.p;
  const double bow = (1 - x) * (from.p_rate * panel_m - span) -
                     x * (to.p_rate * panel_m - span);
  double p = from.p + x * (span + (std::abs(bow) < span ? (1 - x) * bow : 0));
  for (int step = 0; step < kNewtonSteps; ++step) {
    const double excess_m = CubicLength(cubic, from.p, p) - rest_m;
    const double speed = CubicSpeed(cubic, p);
    if (speed == 0) break;
    p = std::clamp(p - excess_m / speed, from.p, to.p);
    // The excess is now below its former square over the panel's length.
    if (Square(excess_m) <= panel_m * cubic.quadrature_error_m) break;
  }
  return p;
}

template <class T>
struct CubicFrame {
  T u, v;
  T tangent_u, tangent_v;
  T inverse_speed;              // Of p.
  T curvature, curvature_rate;  // Per metre of curve.
};

template <class T>
CubicFrame<T> CubicFrameAt(const Geometry& cubic, const T& p) {
  const Jet<T> u = JetAt(cubic.u, p);
  const Jet<T> v = JetAt(cubic.v, p);
  const T stretch = u.rate * u.accel + v.rate * v.accel;
  T speed2 = Square(u.rate) + Square(v.rate);
  if constexpr (std::is_same_v<T, Enclosure>) {
    // On a bend one term grows as the other shrinks, which a sum cannot see.
    const Enclosure middle = p.middle;
    speed2.Tighten(Square(JetAt(cubic.u, middle).rate) +
                       Square(JetAt(cubic.v, middle).rate),
                   2 * stretch.Max() * p.radius);
  }
  const T inverse = InverseSqrt(speed2);
  // The cross product of velocity and acceleration is a quadratic.
  const auto cross = [&](double Cubic::*first, double Cubic::*second) {
    return T{cubic.u.*first} * cubic.v.*second -
           T{cubic.v.*first} * cubic.u.*second;
  };
  const T linear = 6 * cross(&Cubic::b, &Cubic::d);
  const T quadratic = 6 * cross(&Cubic::c, &Cubic::d) * p;
  const T bend = 2 * cross(&Cubic::b, &Cubic::c) + p * (linear + quadratic);
  const T inverse2 = Square(inverse);
  return {u.value,
          v.value,
          u.rate * inverse,
          v.rate * inverse,
          inverse,
          bend * inverse * inverse2,
          (linear + 2 * quadratic - 3 * (bend * stretch * inverse2)) *
              Square(inverse2)};
}

Frame LocalCubicFrame(const Geometry& cubic, double s_m) {
  double p = ParameterAt(cubic, s_m);
  // At a cusp, take the direction from beside it.
  if (CubicSpeed(cubic, p) == 0) {
    const double end_p = cubic.knots.back().p;
    p += (p < end_p / 2 ? 1e-9 : -1e-9) * end_p;
  }
  const CubicFrame<double> frame = CubicFrameAt(cubic, p);
  return {{frame.u, frame.v},
          {frame.tangent_u, frame.tangent_v},
          frame.curvature * cubic.speed,
          frame.curvature_rate * cubic.speed * cubic.speed};
}

Frame LocalFrame(const Geometry& g, double s_m) {
  const double x = s_m - g.s_m;
  switch (g.kind) {
    case Geometry::Kind::kLine:
      break;
    case Geometry::Kind::kArc: {
      // Half angles do not cancel on a gentle arc.
      const double angle = x * g.curvature / 2;
      const Vec2 half(std::cos(angle), std::sin(angle));
      return {2 * half.y / g.curvature * half, Turn(half, half), g.curvature};
    }
    case Geometry::Kind::kSpiral:
      return {SpiralPoint(g, RecordAt(g.knots, x), x), SpiralTangent(g, x),
              g.curvature + g.curvature_rate * x, g.curvature_rate};
    case Geometry::Kind::kCubic:
      return LocalCubicFrame(g, s_m);
  }
  return {{x, 0}, {1, 0}};
}

FrameEnclosure EncloseLocalCubic(const Geometry& cubic, double from_m,
                                 double to_m) {
  const double from_p = ParameterAt(cubic, from_m);
  const double to_p = ParameterAt(cubic, to_m);
  const double margin =
      std::abs(to_p - from_p) / 64 + 1e-9 * cubic.knots.back().p;
  const CubicFrame<Enclosure> frame =
      CubicFrameAt(cubic, Enclosure::Between(std::min(from_p, to_p) - margin,
                                             std::max(from_p, to_p) + margin));
  // The margin must hold both the exact and the computed parameters.
  const double along_m = AlongError(cubic);
  if (!(2 * along_m * frame.inverse_speed.Max() <= margin)) {
    return {.turn_rate = Enclosure::Unbounded()};
  }
  const double speed_error = 2 * cubic.quadrature_error_m / cubic.length_m;
  const Enclosure speed(cubic.speed, speed_error, speed_error);
  Enclosure curvature = frame.curvature;
  curvature.error += frame.curvature_rate.Max() * along_m;
  return {.point_error_m = along_m + frame.u.error + frame.v.error +
                           16 * kUnitRoundoff * (frame.u.Max() + frame.v.Max()),
          .tangent_error = curvature.Max() * along_m + frame.tangent_u.error +
                           frame.tangent_v.error,
          .speed = speed,
          .turn_rate = curvature * speed,
          .turn_accel = frame.curvature_rate * speed * speed};
}

}  // namespace

bool PrepareSpiral(Geometry& spiral, BuildLedger& ledger) {
  // The heading changes by at most 2 on a panel's disc, so M is e^2.
  const double length_m = spiral.length_m;
  const double most = TurnMagnitude(spiral) / length_m;
  const double half_m =
      std::min(1.5 / (kDisc * most),
               1 / (kDisc * std::sqrt(std::abs(spiral.curvature_rate))));
  const double count =
      std::clamp(std::ceil(length_m / (2 * half_m)), 1.0, 1e15);
  const auto panels = static_cast<uint64_t>(count);
  if (!ledger.Charge(&BuildWork::steps, panels) ||
      !ledger.Charge(&BuildWork::terms, panels * FrameTerms(spiral))) {
    return false;
  }
  spiral.knots = {{}};
  for (uint64_t i = 1; i <= panels; ++i) {
    const double x = length_m * (static_cast<double>(i) / count);
    spiral.knots.push_back(
        {.s_m = x, .local_m = SpiralPoint(spiral, spiral.knots.back(), x)});
  }
  spiral.quadrature_error_m =
      length_m *
      (7.4 * kGaussError +
       kUnitRoundoff * (32 * TurnMagnitude(spiral) + 32 + 2 * count));
  return true;
}

bool PrepareCubic(Geometry& cubic, double end_p, BuildLedger& ledger) {
  cubic.knots = {{.p_rate = 1 / CubicSpeed(cubic, 0)}};
  if (!AddCubicPanels(cubic, 0, end_p, 0, ledger)) return false;
  cubic.speed = cubic.knots.back().s_m / cubic.length_m;
  return true;
}

int FrameTerms(const Geometry& geometry) {
  constexpr int kTerms[] = {1, 2, 2 * kGaussPoints,
                            kNewtonSteps * kGaussPoints};
  return kTerms[static_cast<int>(geometry.kind)];
}

Frame FrameAt(const Geometry& geometry, double s_m) {
  Frame frame = LocalFrame(geometry, s_m);
  frame.point_m = geometry.origin_m + Turn(geometry.direction, frame.point_m);
  frame.tangent = Turn(geometry.direction, frame.tangent);
  return frame;
}

FrameEnclosure EncloseFrame(const Geometry& g, double from_m, double to_m) {
  FrameEnclosure frame;
  if (g.kind == Geometry::Kind::kCubic) {
    frame = EncloseLocalCubic(g, from_m, to_m);
  } else {
    const Enclosure x = Enclosure::Between(from_m, to_m) - g.s_m;
    // The rate is a rounded quotient of a rounded difference.
    const double rate_error = 4 * kUnitRoundoff * std::abs(g.curvature_rate);
    const Enclosure rate(g.curvature_rate, rate_error, rate_error);
    frame = {
        .point_error_m = g.quadrature_error_m + 64 * kUnitRoundoff * x.Max(),
        .tangent_error = 16 * kUnitRoundoff * (1 + TurnMagnitude(g)),
        .speed = 1,
        .turn_rate = g.curvature + rate * x,
        .turn_accel = rate};
  }
  // From turning and moving the local frame.
  frame.point_error_m +=
      kUnitRoundoff * (std::abs(g.origin_m.x) + std::abs(g.origin_m.y));
  frame.tangent_error += 16 * kUnitRoundoff;
  return frame;
}

}  // namespace roadlens::map

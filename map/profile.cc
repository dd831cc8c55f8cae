#include "map/profile.h"

#include <cmath>

#include "absl/container/inlined_vector.h"
#include "map/enclosure.h"

namespace roadlens::map {
namespace {

// `from`, the turning points inside (from, to), and `to`: the cubic is monotone
// between neighbours.
absl::InlinedVector<double, 4> MonotoneEnds(const Cubic& f, double from,
                                            double to) {
  absl::InlinedVector<double, 4> ends = {from};
  const double discriminant = f.c * f.c - 3 * f.d * f.b;
  if (discriminant > 0) {
    // This form does not cancel, and gives an infinite second root if d is 0.
    const double q = -(f.c + std::copysign(std::sqrt(discriminant), f.c));
    const auto [low, high] = std::minmax({f.b / q, q / (3 * f.d)});
    for (const double s : {f.s_m + low, f.s_m + high}) {
      if (s > ends.back() && s < to) ends.push_back(s);
    }
  }
  ends.push_back(to);
  return ends;
}

}  // namespace

double Cubic::Magnitude(double s) const {
  return Cubic{0, std::abs(a), std::abs(b), std::abs(c), std::abs(d)}.At(
      std::abs(s - s_m));
}

std::pair<double, double> Cubic::Range(double from, double to) const {
  std::pair range(At(from), At(from));
  for (const double s : MonotoneEnds(*this, from, to)) {
    range = {std::min(range.first, At(s)), std::max(range.second, At(s))};
  }
  return range;
}

void Cubic::AppendCrossings(double level, double from, double to,
                            std::vector<double>& crossings) const {
  const auto ends = MonotoneEnds(*this, from, to);
  for (size_t i = 1; i < ends.size(); ++i) {
    double low = ends[i - 1];
    double high = ends[i];
    const bool starts_below = At(low) < level;
    if (starts_below == (At(high) < level)) continue;
    for (int step = 0; step < kCrossingSteps; ++step) {
      const double middle = (low + high) / 2;
      ((At(middle) < level) == starts_below ? low : high) = middle;
    }
    if (high > from && high < to) crossings.push_back(high);
  }
}

Profile Sum(const Profile& first, double factor, const Profile& second,
            double from_m, double to_m) {
  Profile sum;
  sum.pieces.reserve(second.pieces.size());
  double magnitude = 0;
  double s_m = from_m;
  do {
    const double end_m =
        NextStart(first.pieces, s_m, NextStart(second.pieces, s_m, to_m));
    const Cubic f = first.PieceAt(s_m);
    const Cubic g = second.PieceAt(s_m);
    magnitude = std::max(magnitude, f.Magnitude(end_m) + g.Magnitude(end_m));
    sum.pieces.push_back(f.About(s_m).Plus(factor, g.About(s_m)));
    s_m = end_m;
  } while (s_m < to_m);
  sum.error = first.error + second.error + 16 * kUnitRoundoff * magnitude;
  return sum;
}

}  // namespace roadlens::map

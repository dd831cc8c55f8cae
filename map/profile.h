#ifndef ROADLENS_MAP_PROFILE_H_
#define ROADLENS_MAP_PROFILE_H_

#include <algorithm>
#include <utility>
#include <vector>

namespace roadlens::map {

// The last of `records`, which are sorted by `s_m`, that starts at or before
// `s_m`; the first if none does. `records` must not be empty.
template <class Records>
const auto& RecordAt(const Records& records, double s_m) {
  return *(std::upper_bound(
               records.begin() + 1, records.end(), s_m,
               [](double s, const auto& record) { return s < record.s_m; }) -
           1);
}

// The start of the first of `records` after `s_m`, or `limit_m` if that is
// sooner.
template <class Records>
double NextStart(const Records& records, double s_m, double limit_m) {
  const auto next = std::partition_point(
      records.begin(), records.end(),
      [s_m](const auto& record) { return record.s_m <= s_m; });
  return next == records.end() ? limit_m : std::min(next->s_m, limit_m);
}

// The bisections that find one crossing of a cubic.
inline constexpr int kCrossingSteps = 64;

// a + b x + c x^2 + d x^3, where x = s - s_m.
struct Cubic {
  double s_m = 0;
  double a = 0;
  double b = 0;
  double c = 0;
  double d = 0;

  double At(double s) const {
    const double x = s - s_m;
    return a + x * (b + x * (c + x * d));
  }
  double Slope(double s) const {
    const double x = s - s_m;
    return b + x * (2 * c + x * 3 * d);
  }
  bool IsZero() const { return a == 0 && b == 0 && c == 0 && d == 0; }

  // The same function, expanded about `s`.
  Cubic About(double s) const {
    return {s, At(s), Slope(s), c + 3 * d * (s - s_m), d};
  }
  // Both must be expanded about the same s.
  Cubic Plus(double factor, const Cubic& other) const {
    return {s_m, a + factor * other.a, b + factor * other.b,
            c + factor * other.c, d + factor * other.d};
  }
  // A bound on the sum of the terms' sizes between s_m and `s`.
  double Magnitude(double s) const;
  // The least and greatest values on [from, to], up to rounding.
  std::pair<double, double> Range(double from, double to) const;
  // Appends, in order, where it crosses `level` inside (from, to).
  void AppendCrossings(double level, double from, double to,
                       std::vector<double>& crossings) const;
};

// A piecewise cubic function of road s. Empty means zero.
struct Profile {
  std::vector<Cubic> pieces;  // By strictly increasing s_m.
  double error = 0;  // Bounds the rounding in the sums that made the pieces.

  Cubic PieceAt(double s_m) const {
    return pieces.empty() ? Cubic{.s_m = s_m} : RecordAt(pieces, s_m);
  }
  double At(double s_m) const { return PieceAt(s_m).At(s_m); }
};

// `first` + `factor` * `second` on [from_m, to_m]. `factor` is 1 or -1.
Profile Sum(const Profile& first, double factor, const Profile& second,
            double from_m, double to_m);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_PROFILE_H_

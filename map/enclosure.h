#ifndef ROADLENS_MAP_ENCLOSURE_H_
#define ROADLENS_MAP_ENCLOSURE_H_

// Midpoint-radius interval arithmetic (Rump, 1999) that also carries a forward
// error bound. Running a formula on Enclosures proves two things about a whole
// range of inputs: where the exact result lies, and how far the same formula on
// doubles can be from it.

#include <cmath>
#include <limits>

namespace roadlens::map {

// The greatest relative error of one rounded operation.
inline constexpr double kUnitRoundoff = 0x1p-53;
// Makes up for the rounding in a sum of a few products of bounds.
inline constexpr double kRoundUp = 1 + 16 * kUnitRoundoff;

struct Enclosure {
  constexpr Enclosure() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): constants appear in formulas.
  constexpr Enclosure(double exact) : middle(exact) {}
  constexpr Enclosure(double middle, double radius, double error)
      : middle(middle), radius(radius), error(error) {}

  // An input that is any double in [low, high].
  static Enclosure Between(double low, double high) {
    const double middle = (low + high) / 2;
    return {middle, std::fmax(high - middle, middle - low) * kRoundUp, 0};
  }
  // The result of one rounded operation, from its unrounded bounds.
  static Enclosure Rounded(double middle, double radius, double error) {
    const double size = std::abs(middle);
    return {middle, (radius + kUnitRoundoff * size) * kRoundUp,
            (error + kUnitRoundoff * (size + radius + error)) * kRoundUp};
  }
  static Enclosure Unbounded() {
    constexpr double kHuge = std::numeric_limits<double>::infinity();
    return {0, kHuge, kHuge};
  }

  // Uses the knowledge that the exact value is within `change` of `other`'s.
  void Tighten(const Enclosure& other, double change) {
    const double wider = (other.radius + change) * kRoundUp;
    if (wider < radius) *this = {other.middle, wider, error};
  }

  // Bounds on the exact value's size.
  double Max() const { return (std::abs(middle) + radius) * kRoundUp; }
  double Min() const { return (std::abs(middle) - radius) / kRoundUp; }

  double middle = 0;
  double radius = 0;  // The exact value is within this of `middle`.
  double error = 0;   // The computed value is within this of the exact one.
};

inline Enclosure operator-(const Enclosure& x) {
  return {-x.middle, x.radius, x.error};
}

inline Enclosure operator+(const Enclosure& x, const Enclosure& y) {
  return Enclosure::Rounded(x.middle + y.middle, x.radius + y.radius,
                            x.error + y.error);
}

inline Enclosure operator-(const Enclosure& x, const Enclosure& y) {
  return x + -y;
}

inline Enclosure operator*(const Enclosure& x, const Enclosure& y) {
  return Enclosure::Rounded(x.middle * y.middle,
                            x.Max() * y.radius + std::abs(y.middle) * x.radius,
                            (x.Max() + x.error) * y.error + y.Max() * x.error);
}

inline double Square(double x) { return x * x; }
inline Enclosure Square(const Enclosure& x) {
  // Unlike x * x, this knows that both factors are the same.
  const double low = Square(std::fmax(x.Min(), 0)) / kRoundUp;
  const Enclosure range = Enclosure::Between(low, Square(x.Max()) * kRoundUp);
  return {range.middle, range.radius, (x * x).error};
}

inline double InverseSqrt(double x) { return 1 / std::sqrt(x); }
inline Enclosure InverseSqrt(const Enclosure& x) {
  if (!(x.middle > 0 && x.Min() > 2 * x.error)) return Enclosure::Unbounded();
  const double high = InverseSqrt(x.Min()) * kRoundUp;
  const Enclosure range =
      Enclosure::Between(InverseSqrt(x.Max()) / kRoundUp, high);
  // The slope at half of x.Min() is below 1.5 high^3.
  return {range.middle, range.radius,
          high * (1.5 * high * high * x.error + 4 * kUnitRoundoff)};
}

// These take the C library's sine and cosine to be within two ulps.
inline double Sin(double x) { return std::sin(x); }
inline double Cos(double x) { return std::cos(x); }
inline Enclosure Sin(const Enclosure& x) {
  return Enclosure::Rounded(Sin(x.middle), x.radius + 4 * kUnitRoundoff,
                            x.error + 4 * kUnitRoundoff);
}
inline Enclosure Cos(const Enclosure& x) {
  const double slope = std::fmin(1, x.Max());
  return Enclosure::Rounded(Cos(x.middle), slope * x.radius + 4 * kUnitRoundoff,
                            x.error + 4 * kUnitRoundoff);
}

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_ENCLOSURE_H_

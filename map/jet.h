#ifndef ROADLENS_MAP_JET_H_
#define ROADLENS_MAP_JET_H_

#include "map/enclosure.h"
#include "map/profile.h"

namespace roadlens::map {

// A value and its first two derivatives. T is double or Enclosure.
template <class T>
struct Jet {
  T value{};
  T rate{};
  T accel{};

  friend Jet operator+(const Jet& x, const Jet& y) {
    return {x.value + y.value, x.rate + y.rate, x.accel + y.accel};
  }
  friend Jet operator-(const Jet& x, const Jet& y) {
    return {x.value - y.value, x.rate - y.rate, x.accel - y.accel};
  }
  friend Jet operator*(const Jet& x, const Jet& y) {
    return {x.value * y.value, x.rate * y.value + x.value * y.rate,
            x.accel * y.value + 2 * (x.rate * y.rate) + x.value * y.accel};
  }
  friend Jet operator*(double k, const Jet& x) {
    return {k * x.value, k * x.rate, k * x.accel};
  }

  // Given f and its derivatives at `value`, those of f(*this).
  Jet Chain(const Jet& f) const {
    return {f.value, f.rate * rate, f.accel * Square(rate) + f.rate * accel};
  }
};

template <class T>
Jet<T> JetAt(const Cubic& f, const T& s) {
  if (f.b == 0 && f.c == 0 && f.d == 0) return {f.a};
  const T x = s - f.s_m;
  const T dx = f.d * x;
  return {f.a + x * (f.b + x * (f.c + dx)), f.b + x * (2 * f.c + 3 * dx),
          2 * f.c + 6 * dx};
}

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_JET_H_

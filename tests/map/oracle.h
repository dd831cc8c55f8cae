#ifndef ROADLENS_TESTS_MAP_ORACLE_H_
#define ROADLENS_TESTS_MAP_ORACLE_H_

// A second implementation of lane centres that shares no code or method with
// map/: long doubles, tables made by Boole's rule, and a dense search.

#include <array>
#include <complex>
#include <string>
#include <vector>

#include "core/vector.h"

namespace roadlens::map {

using Real = long double;
using Terms = std::array<double, 4>;  // a, b, c, d.

struct OracleCurve {
  double length = 0;
  double start_curvature = 0;  // A line, an arc or a spiral,
  double end_curvature = 0;
  Terms u{}, v{};   // unless these make it a normalized paramPoly3.
  double jump = 0;  // From the end of the curve before, along x.
};

struct OracleSpec {
  double x = 0;
  double y = 0;
  double heading = 0;
  std::vector<OracleCurve> curves;
  Terms elevation{}, roll{}, offset{};
  std::vector<Terms> widths;  // Of lanes -1, -2 and so on. Always positive.
};

class OracleRoad {
 public:
  explicit OracleRoad(OracleSpec spec);

  std::string Xml(const std::string& id) const;
  double length() const {
    return pieces_.back().s + spec_.curves.back().length;
  }
  int lanes() const { return static_cast<int>(spec_.widths.size()); }

  // In the world frame. `across` is -1 at the lane's right edge, 0 at its
  // centre and 1 at its left edge.
  std::array<Real, 3> Point(int lane_id, Real s, Real across = 0) const;
  // To the centre at `s`; at a joint, the less of its two sides.
  Real DistanceAt(int lane_id, Real s, const Vec3& point) const;
  Real LeastDistance(int lane_id, const Vec3& point) const;

 private:
  using Complex = std::complex<Real>;
  struct Piece {
    OracleCurve curve;
    double s, x, y, heading;
    // At equal steps of the parameter: a spiral's point or a cubic's length.
    std::vector<Complex> table;
  };
  struct Place {
    Complex point;
    Complex direction;
  };

  static Place Locate(const Piece& piece, Real s);
  std::array<Real, 3> PointOn(const Piece& piece, int lane_id, Real s,
                              Real across) const;
  Real Distance(const Piece& piece, int lane_id, Real s,
                const Vec3& point) const;

  OracleSpec spec_;
  std::vector<Piece> pieces_;
};

}  // namespace roadlens::map

#endif  // ROADLENS_TESTS_MAP_ORACLE_H_

#include "render/lens/lens_map.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"

namespace roadlens::render {

namespace {

// The widest ray that a model's formula can take.
double ModelLimitRad(LensModel model) {
  switch (model) {
    case LensModel::kPinhole:
      return DegToRad(89.99);
    case LensModel::kOrthographic:
      return kPi / 2;
    case LensModel::kStereographic:
      return DegToRad(179.99);
    default:
      return kPi;
  }
}

// The widest angle, up to `limit_rad`, within which no two rays share a pixel.
double OneToOneLimitRad(const Calibration& lens, double limit_rad) {
  const bool pinhole = lens.model == LensModel::kPinhole;
  if (!pinhole && lens.model != LensModel::kKannalaBrandt) return limit_rad;
  constexpr int kSteps = 1 << 14;
  const double tangential = std::hypot(lens.p[0], lens.p[1]);
  double last_radius = 0;
  for (int i = 1; i <= kSteps; ++i) {
    const double angle_rad = limit_rad * i / kSteps;
    const double t = pinhole ? std::tan(angle_rad) : angle_rad;
    const auto [gain, slope] = lens.RadialAt(t);
    // Where they oppose them most, tangential terms take this much off each.
    // The radius itself falls where a step has jumped over a pole.
    if (!(slope > 6 * tangential * t && gain > 2 * tangential * t &&
          gain * t > last_radius)) {
      return limit_rad * (i - 1) / kSteps;
    }
    last_radius = gain * t;
  }
  return limit_rad;
}

Vec2 Tangential(const Calibration& lens, const Vec2& point) {
  const Vec2 p(lens.p[1], lens.p[0]);
  return 2 * glm::dot(p, point) * point + glm::dot(point, point) * p;
}

}  // namespace

absl::StatusOr<LensMap> LensMap::Create(const Calibration& calibration) {
  const double limit_rad =
      std::min(calibration.max_angle_rad, ModelLimitRad(calibration.model));
  const LensMap map(calibration, OneToOneLimitRad(calibration, limit_rad));
  const bool pinhole = calibration.model == LensModel::kPinhole;
  // A mask or a fisheye's rim may cut the image, but a pinhole fills it.
  if (map.max_angle_rad_ == (pinhole ? calibration.max_angle_rad : limit_rad))
    return map;
  // What a lens covers is about convex, so the corners are the first to go.
  const Pinhole& frame = calibration.frame;
  for (const int y : {0, frame.height - 1}) {
    for (const int x : {0, frame.width - 1}) {
      if (map.Unproject({x + 0.5, y + 0.5})) continue;
      return absl::InvalidArgumentError(absl::StrFormat(
          "the calibration cannot be inverted over the image: its distortion "
          "stops growing %.1f degrees from the axis, %.0f pixels from the "
          "principal point, so no one ray reaches pixel (%d, %d); check the k "
          "and p coefficients%s",
          RadToDeg(map.max_angle_rad_), map.max_radius_ * frame.fx, x, y,
          pinhole ? "" : ", or set fov_mask and a fov under twice that angle"));
    }
  }
  return map;
}

LensMap::LensMap(const Calibration& calibration, double max_angle_rad)
    : calibration_(calibration),
      max_angle_rad_(max_angle_rad),
      max_t_(calibration.model == LensModel::kPinhole ? std::tan(max_angle_rad)
                                                      : max_angle_rad),
      max_radius_(calibration.Radius(max_angle_rad)) {}

std::optional<Vec2> LensMap::Project(const Vec3& optical) const {
  const Calibration& lens = calibration_;
  const double across = glm::length(Vec2(optical));
  const double angle_rad = std::atan2(across, optical.z);
  if (angle_rad > max_angle_rad_ || optical == Vec3(0)) return std::nullopt;
  if (lens.model == LensModel::kEquirectangular) {
    return lens.frame.ToPixel(
        {std::remainder(std::atan2(optical.x, optical.z) - lens.longitude_rad,
                        2 * kPi),
         std::atan2(optical.y, std::hypot(optical.x, optical.z))});
  }
  Vec2 point = lens.Radius(angle_rad) *
               (across > 0 ? Vec2(optical) / across : Vec2(1, 0));
  if (lens.model == LensModel::kPinhole)
    point += Tangential(lens, Vec2(optical) / optical.z);
  return lens.frame.ToPixel(point);
}

std::optional<Vec3> LensMap::Unproject(const Vec2& pixel) const {
  const Vec2 point = calibration_.frame.FromPixel(pixel);
  if (calibration_.model == LensModel::kPinhole) return UndistortPinhole(point);
  if (calibration_.model == LensModel::kEquirectangular) {
    const double longitude_rad = point.x + calibration_.longitude_rad;
    const Vec3 ray(std::cos(point.y) * std::sin(longitude_rad),
                   std::sin(point.y),
                   std::cos(point.y) * std::cos(longitude_rad));
    if (ray.z < std::cos(max_angle_rad_)) return std::nullopt;
    return ray;
  }
  const double radius = glm::length(point);
  if (radius > max_radius_) return std::nullopt;
  if (radius == 0) return Vec3(0, 0, 1);
  double angle_rad = radius;
  if (calibration_.model == LensModel::kStereographic) {
    angle_rad = 2 * std::atan(radius / 2);
  } else if (calibration_.model == LensModel::kEquisolid) {
    angle_rad = 2 * std::asin(radius / 2);
  } else if (calibration_.model == LensModel::kOrthographic) {
    angle_rad = std::asin(radius);
  } else if (calibration_.model == LensModel::kKannalaBrandt) {
    angle_rad = SolveRadial(radius);
  }
  return Vec3(point * (std::sin(angle_rad) / radius), std::cos(angle_rad));
}

// Newton's method, which bisects instead where a step would leave the bracket
// or fail to shrink.
double LensMap::SolveRadial(double radius) const {
  double low = 0;
  double high = max_t_;
  double t = std::min(radius, high);
  double last_step = high;
  for (int i = 0; i < 100 && last_step > 1e-9 * t; ++i) {
    const auto [gain, slope] = calibration_.RadialAt(t);
    (gain * t < radius ? low : high) = t;
    double next = t - (gain * t - radius) / slope;
    if (!(next >= low && next <= high && std::abs(next - t) < 0.7 * last_step))
      next = (low + high) / 2;
    last_step = std::abs(next - t);
    t = next;
  }
  return t;
}

// Newton's method in the plane, from the answer without tangential terms.
std::optional<Vec3> LensMap::UndistortPinhole(const Vec2& point) const {
  const double radius = glm::length(point);
  if (radius == 0) return Vec3(0, 0, 1);
  const Vec2 p(calibration_.p[1], calibration_.p[0]);
  if (radius > max_radius_ && p == Vec2(0)) return std::nullopt;
  Vec2 guess = point * (SolveRadial(radius) / radius);
  for (int i = 0; i < 30; ++i) {
    const double t = glm::length(guess);
    const auto [gain, slope] = calibration_.RadialAt(t);
    const Vec2 miss = gain * guess + Tangential(calibration_, guess) - point;
    if (glm::length(miss) <= 1e-9 * radius) {
      if (t > max_t_) break;
      return glm::normalize(Vec3(guess, 1));
    }
    const glm::dmat2 jacobian =
        glm::dmat2(gain + 2 * glm::dot(p, guess)) +
        glm::outerProduct(guess, guess * ((slope - gain) / (t * t)) + 2.0 * p) +
        glm::outerProduct(2.0 * p, guess);
    guess -= glm::inverse(jacobian) * miss;
  }
  return std::nullopt;
}

}  // namespace roadlens::render

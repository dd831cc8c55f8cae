#include "map/refine.h"

#include <cmath>

#include "absl/strings/str_format.h"

namespace roadlens::map {
namespace {

constexpr int kNewtonSteps = 5;
// A shorter Newton step is not worth an evaluation.
constexpr double kSettledM = 1e-7;

// With C(x + h) = C(x) + T h + R h^2 / 2, where R is a mean of the
// acceleration, the squared distance is at least |d|^2 + 2 (d.T) h + (|T|^2 -
// bend) h^2. Here d runs from the point to C(x), and `bend` bounds -(d + T
// h).R. Returns the root of that parabola's least value for h in [low, high].
double ParabolaBound(const Vec3& d, const CentrePoint& centre,
                     const CentreBounds& bounds, double low, double high) {
  const double constant = glm::dot(d, d);
  const double linear = glm::dot(d, centre.velocity);
  const double speed2 = glm::dot(centre.velocity, centre.velocity);
  const double reach = std::max(-low, high);
  const double distance = std::sqrt(constant);
  const double speed = std::sqrt(speed2);
  const double farthest =
      std::sqrt(constant + reach * (2 * std::abs(linear) + speed2 * reach) +
                16 * kUnitRoundoff * Square(distance + speed * reach));
  // R is bounded twice: by its size, and by its distance from `accel`.
  const Vec2 forward = centre.road_forward;
  const Vec3 local(bounds.accel);
  const Vec3 accel(local.x * forward + local.y * Vec2(forward.y, -forward.x),
                   local.z);
  const double bend =
      std::min(bounds.max_accel * farthest * kRoundUp,
               (distance + speed * reach) *
                       (bounds.accel_radius + bounds.accel_drift * reach) +
                   reach * std::abs(glm::dot(centre.velocity, accel)) -
                   glm::dot(d, accel));
  const double quadratic =
      speed2 / kRoundUp - bend - 4 * kUnitRoundoff * std::abs(bend);
  const auto at = [&](double h) {
    const double size =
        Square(distance + speed * std::abs(h)) + std::abs(bend) * h * h;
    return constant + h * (2 * linear + quadratic * h) -
           12 * kUnitRoundoff * size;
  };
  const double least = quadratic > 0
                           ? at(std::clamp(-linear / quadratic, low, high))
                           : std::min(at(low), at(high));
  return std::sqrt(std::max(least, 0.0));
}

}  // namespace

bool Refiner::Begin(const Segment& segment) {
  segment_ = &segment;
  centre_ = &index_.pieces[segment.piece].centre;
  nodes_ = 0;
  terms_ = 0;
  return ledger_.Charge(&QueryWork::candidates);
}

bool Refiner::Pay(int terms, int depth) {
  if (++nodes_ > kCandidateNodes) {
    fault_ =
        LimitExhausted("the cap on one candidate's nodes", kCandidateNodes);
  } else if ((terms_ += terms) > kCandidateTerms) {
    fault_ =
        LimitExhausted("the cap on one candidate's terms", kCandidateTerms);
  } else if (depth > kCandidateDepth) {
    fault_ =
        LimitExhausted("the cap on one candidate's depth", kCandidateDepth);
  }
  return fault_.ok() && ledger_.Charge(&QueryWork::nodes) &&
         ledger_.Charge(&QueryWork::terms, terms);
}

bool Refiner::CheckRounding(double error_m) {
  constexpr double kShare = 16;
  if (kShare * error_m <= tolerance_m_) return true;
  fault_ = absl::OutOfRangeError(absl::StrFormat(
      "tolerance_m is %g; rounding at this point needs %.2g or more",
      tolerance_m_, 1.1 * kShare * error_m));
  return false;
}

bool Refiner::Narrow(double from_m, double to_m, double s_m, int depth,
                     double cutoff_m, Enclosed& best) {
  const CentreBounds& bounds = segment_->bounds;
  double lower_m = 0;
  const auto proved = [&] {
    return lower_m > cutoff_m || best.upper_m - lower_m <= goal_m();
  };
  for (int step = 0; step < kNewtonSteps; ++step) {
    if (!Pay(centre_->terms(), depth)) return false;
    const CentrePoint centre = centre_->At(s_m);
    const Vec3 d = centre.point_m - point_m_;
    const double distance_m = glm::length(d);
    const double error_m =
        bounds.point_error_m + 6 * kUnitRoundoff * distance_m;
    const double span_m = to_m - from_m;
    lower_m = std::max(
        lower_m, ParabolaBound(d, centre, bounds, (from_m - s_m) * kRoundUp,
                               (to_m - s_m) * kRoundUp) -
                     error_m - bounds.velocity_error * span_m);
    if (lower_m > cutoff_m) break;
    if (!CheckRounding(error_m)) return false;
    const bool nearest = distance_m + error_m <= best.upper_m;
    if (nearest) best = {best.lower_m, distance_m + error_m, s_m, centre};
    const double convexity =
        glm::dot(centre.velocity, centre.velocity) + glm::dot(d, centre.accel);
    // Going on past the proof pins s as well as the distance.
    if (convexity <= 0 || !nearest) break;
    const double next_m = std::clamp(
        s_m - glm::dot(d, centre.velocity) / convexity, from_m, to_m);
    if (next_m == s_m || (proved() && std::abs(next_m - s_m) < kSettledM))
      break;

    s_m = next_m;
  }
  if (proved()) {
    best.lower_m = std::min(best.lower_m, lower_m);
    return true;
  }
  const double middle_m = (from_m + to_m) / 2;
  const auto half = [&](bool second) {
    const double low_m = second ? middle_m : from_m;
    const double high_m = second ? to_m : middle_m;
    return Narrow(low_m, high_m, (low_m + high_m) / 2, depth + 1, cutoff_m,
                  best);
  };
  const bool second_first = best.s_m > middle_m;
  return half(second_first) && half(!second_first);
}

std::optional<Enclosed> Refiner::Enclose(const Segment& segment,
                                         double cutoff_m) {
  Enclosed best;
  if (!Begin(segment) ||
      !Narrow(segment.from_s_m, segment.to_s_m,
              segment.SAt(segment.chord.Nearest(point_m_).part), 0, cutoff_m,
              best)) {
    return std::nullopt;
  }
  return best;
}

std::optional<PlanOffset> Refiner::OffsetAt(double s_m, int depth) {
  if (!Pay(centre_->terms(), depth)) return std::nullopt;
  const CentrePoint centre = centre_->At(s_m);
  const Vec2 d(point_m_ - centre.point_m);
  const Vec2 forward = centre.road_forward;
  const double left_m = d.x * forward.y - d.y * forward.x;
  return PlanOffset{
      s_m, glm::dot(d, forward), left_m, centre_->HalfWidthInPlan(s_m),
      centre.turn_rate * left_m - glm::dot(Vec2(centre.velocity), forward)};
}

std::optional<PlanOffset> Refiner::FindAbreast(const Segment& segment) {
  if (!Begin(segment)) return std::nullopt;
  std::optional<PlanOffset> offset =
      OffsetAt(segment.SAt(segment.chord.Nearest(point_m_, 0).part), 0);
  for (int step = 0; step < kNewtonSteps && offset; ++step) {
    if (std::abs(offset->along_m) <= tolerance_m_ / 8 ||
        offset->along_rate == 0) {
      break;
    }
    const double next_m =
        std::clamp(offset->s_m - offset->along_m / offset->along_rate,
                   segment.from_s_m, segment.to_s_m);
    if (next_m == offset->s_m) break;
    offset = OffsetAt(next_m, 0);
  }
  return offset;
}

// The thresholds here and in Classify are further apart than twice the error
// that this lets through, so one or the other is met in the end.
std::optional<double> Refiner::PlanError(const PlanOffset& offset,
                                         const PlanBounds& bounds) {
  const double error_m = segment_->bounds.point_error_m + bounds.edge_error_m +
                         bounds.forward_error * (std::abs(offset.along_m) +
                                                 std::abs(offset.left_m));
  return CheckRounding(error_m) ? std::optional(error_m) : std::nullopt;
}

bool Refiner::IsWitness(const PlanOffset& offset) const {
  return std::abs(offset.along_m) <= tolerance_m_ / 4 &&
         offset.half_width_m - std::abs(offset.left_m) > 1.25 * tolerance_m_;
}

std::optional<bool> Refiner::Classify(double from_m, double to_m, int depth,
                                      const PlanBounds& bounds) {
  const double middle_m = (from_m + to_m) / 2;
  const std::optional<PlanOffset> offset = OffsetAt(middle_m, depth);
  if (!offset) return std::nullopt;
  const std::optional<double> error_m = PlanError(*offset, bounds);
  if (!error_m) return std::nullopt;
  if (IsWitness(*offset)) return true;
  // How far the offsets can move within the range.
  const double reach_m =
      std::max(middle_m - from_m, to_m - middle_m) * kRoundUp;
  const double along_m = std::abs(offset->along_m);
  const double left_m = std::abs(offset->left_m);
  const double farthest_m =
      along_m + left_m + 2 * *error_m +
      reach_m * (bounds.max_along_speed + bounds.max_edge_speed);
  const double along_change_m =
      *error_m +
      reach_m * (bounds.max_along_speed + bounds.max_turn_rate * farthest_m);
  const double edge_change_m =
      *error_m + reach_m * (bounds.max_edge_speed +
                            bounds.max_turn_rate * (along_m + along_change_m));
  if (along_m > along_change_m * kRoundUp ||
      offset->half_width_m - left_m + edge_change_m <= 1.75 * tolerance_m_) {
    return false;
  }
  const std::optional<bool> first =
      Classify(from_m, middle_m, depth + 1, bounds);
  return first != false ? first : Classify(middle_m, to_m, depth + 1, bounds);
}

std::optional<bool> Refiner::Contains(const Segment& segment) {
  const std::optional<PlanOffset> abreast = FindAbreast(segment);
  if (!abreast || !Pay(centre_->bound_terms(), 0)) return std::nullopt;
  const PlanBounds bounds =
      centre_->BoundInPlan(segment.from_s_m, segment.to_s_m);
  if (!PlanError(*abreast, bounds)) return std::nullopt;
  if (IsWitness(*abreast)) return true;
  return Classify(segment.from_s_m, segment.to_s_m, 0, bounds);
}

}  // namespace roadlens::map

#include "map/centre.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "core/check.h"
#include "map/box.h"
#include "map/jet.h"

namespace roadlens::map {
namespace {

constexpr int kProfileTerms = 4;
constexpr int kBankingTerms = 12;

// The centre's derivatives along and across the reference line.
template <class T>
struct PlanMotion {
  PlanMotion(const T& speed, const T& turn_rate, const T& turn_accel,
             const Jet<T>& left)
      : along(speed - turn_rate * left.value),
        along_accel(-(turn_accel * left.value + 2 * (turn_rate * left.rate))),
        across_accel(left.accel + turn_rate * along) {}

  T along;
  T along_accel;
  T across_accel;
};

Vec3 ToWorld(const Vec2& plan, double z) { return {plan.x, -plan.y, z}; }

}  // namespace

// From the reference line to the centre.
template <class T>
struct CentrePiece::Offsets {
  Jet<T> left_m;  // In plan.
  Jet<T> z_m;
};

const Profile* LevelFrom(const Section& section, int lane_id) {
  const int side = lane_id > 0 ? 1 : -1;
  const int id =
      side > 0 ? section.first_level_left : section.first_level_right;
  return id == 0 ? nullptr : &Section::Inner(*section.FindLane(id)).outer_t_m;
}

ShapePair ShapesAt(const Road& road, double s_m) {
  const Shape& before = RecordAt(road.shapes, s_m);
  if (&before == &road.shapes.back() || s_m < before.s_m) {
    return {{&before.height_m, &before.height_m}};
  }
  const Shape& after = *(&before + 1);
  return {{&before.height_m, &after.height_m},
          {.s_m = before.s_m, .b = 1 / (after.s_m - before.s_m)}};
}

double RecordS(const Section& section, double s_m) {
  return s_m < section.end_s_m ? s_m
                               : std::nextafter(section.end_s_m, section.s_m);
}

CentrePiece::CentrePiece(const Road& road, const Section& section,
                         const Lane& lane, double s_m)
    : geometry_(&RecordAt(road.geometries, s_m)),
      outer_t_m_(lane.outer_t_m.PieceAt(s_m)),
      width_m_(lane.width_m.PieceAt(s_m)),
      elevation_m_(road.elevation_m.PieceAt(s_m)),
      side_(lane.id > 0 ? 1 : -1),
      record_error_m_(lane.outer_t_m.error + lane.width_m.error),
      terms_(FrameTerms(*geometry_) + kProfileTerms) {
  if (!lane.heights.empty() && lane.heights[0].s_m <= s_m) {
    const LaneHeight& height = RecordAt(lane.heights, s_m);
    height_m_ = (height.inner_m + height.outer_m) / 2;
  }
  const Cubic roll_rad = road.superelevation_rad.PieceAt(s_m);
  if (roll_rad.IsZero() && road.shapes.empty()) return;
  terms_ += kBankingTerms;
  banking_ = std::make_unique<Banking>(Banking{roll_rad, lane.level});
  if (lane.level) {
    banking_->level_from_t_m = LevelFrom(section, lane.id)->PieceAt(s_m);
  }
  if (road.shapes.empty()) return;
  const ShapePair shapes = ShapesAt(road, s_m);
  banking_->shape_blend = shapes.blend;
  for (const int i : {0, 1}) {
    banking_->shapes_m[i] = shapes.heights_m[i]->PieceAt(ShapeT(s_m).a);
  }
}

Cubic CentrePiece::ShapeT(double s_m) const {
  if (banking_ && banking_->level) return banking_->level_from_t_m.About(s_m);
  return outer_t_m_.About(s_m).Plus(-side_ / 2, width_m_.About(s_m));
}

template <class T>
CentrePiece::Offsets<T> CentrePiece::OffsetsAt(const T& s_m) const {
  Jet<T> t = JetAt(outer_t_m_, s_m) - side_ / 2 * JetAt(width_m_, s_m);
  if constexpr (std::is_same_v<T, Enclosure>) t.value.error += record_error_m_;
  const Jet<T> z = JetAt(elevation_m_, s_m);
  const Jet<T> height{height_m_};
  if (!banking_) return {t, z + height};

  const Banking& bank = *banking_;
  Jet<T> tilted = t;
  if (bank.level) {
    tilted = JetAt(bank.level_from_t_m, s_m);
    if constexpr (std::is_same_v<T, Enclosure>) {
      tilted.value.error += record_error_m_;
    }
  }
  const Jet<T> first = tilted.Chain(JetAt(bank.shapes_m[0], tilted.value));
  const Jet<T> second = tilted.Chain(JetAt(bank.shapes_m[1], tilted.value));
  Jet<T> above = first + JetAt(bank.shape_blend, s_m) * (second - first);
  if (!bank.level) above = above + height;
  const Jet<T> roll = JetAt(bank.roll_rad, s_m);
  const T sine = Sin(roll.value);
  const T cosine = Cos(roll.value);
  const Jet<T> sin = roll.Chain({sine, cosine, -sine});
  const Jet<T> cos = roll.Chain({cosine, -sine, -cosine});
  const Offsets<T> offsets = {tilted * cos - above * sin,
                              z + tilted * sin + above * cos};
  if (!bank.level) return offsets;
  return {offsets.left_m + (t - tilted), offsets.z_m + height};
}

template <class T>
auto CentrePiece::HalfWidthAt(const T& s_m) const {
  const Jet<T> half = 0.5 * JetAt(width_m_, s_m);
  if (!banking_ || banking_->level) return half;
  const Jet<T> roll = JetAt(banking_->roll_rad, s_m);
  const T cosine = Cos(roll.value);
  return half * roll.Chain({cosine, -Sin(roll.value), -cosine});
}

CentrePoint CentrePiece::At(double s_m) const {
  const Frame frame = FrameAt(*geometry_, s_m);
  const auto [left, z] = OffsetsAt(s_m);
  const PlanMotion motion(geometry_->speed, frame.turn_rate, frame.turn_accel,
                          left);
  const Vec2 normal = frame.normal();
  return {
      ToWorld(frame.point_m + left.value * normal, z.value),
      ToWorld(motion.along * frame.tangent + left.rate * normal, z.rate),
      ToWorld(motion.along_accel * frame.tangent + motion.across_accel * normal,
              z.accel),
      {frame.tangent.x, -frame.tangent.y},
      frame.turn_rate};
}

double CentrePiece::HalfWidthInPlan(double s_m) const {
  return std::abs(HalfWidthAt(s_m).value);
}

double CentrePiece::RollRad(double s_m) const {
  if (!banking_ || banking_->level) return 0;
  const double t_m = ShapeT(s_m).a;
  return banking_->roll_rad.At(s_m) +
         std::atan(std::lerp(banking_->shapes_m[0].Slope(t_m),
                             banking_->shapes_m[1].Slope(t_m),
                             banking_->shape_blend.At(s_m)));
}

CentreBounds CentrePiece::Bound(double from_m, double to_m) const {
  const FrameEnclosure frame = EncloseFrame(*geometry_, from_m, to_m);
  const auto [left, z] = OffsetsAt(Enclosure::Between(from_m, to_m));
  const PlanMotion motion(frame.speed, frame.turn_rate, frame.turn_accel, left);
  // The last rounding of a coordinate is relative to its whole size.
  const Vec2 origin_m = glm::abs(geometry_->origin_m);
  const double size_m =
      origin_m.x + origin_m.y + 2 * geometry_->speed * geometry_->length_m;
  const double turning = frame.tangent_error + 8 * kUnitRoundoff;
  const double max_accel =
      kRoundUp * glm::length(Vec3(motion.along_accel.Max(),
                                  motion.across_accel.Max(), z.accel.Max()));
  const double spread = glm::length(Vec3(
      motion.along_accel.radius, motion.across_accel.radius, z.accel.radius));
  // Covers the rounding to floats.
  const auto widen = [](double x) {
    return static_cast<float>(x * (1 + 1e-6) + 1e-30);
  };
  const Vec3 accel(motion.along_accel.middle, motion.across_accel.middle,
                   z.accel.middle);
  const bool fits = max_accel * (1 + turning + frame.turn_rate.Max()) < 1e30;
  return {
      .max_accel = max_accel,
      .point_error_m =
          kRoundUp * (frame.point_error_m + left.value.error + z.value.error +
                      turning * left.value.Max() + kUnitRoundoff * size_m),
      .velocity_error =
          kRoundUp * (motion.along.error + left.rate.error + z.rate.error +
                      turning * (motion.along.Max() + left.rate.Max())),
      .accel = fits ? Vec3f(accel) : Vec3f(),
      .accel_radius =
          fits ? widen(spread + max_accel * (turning + 1e-6)) : INFINITY,
      .accel_drift = fits ? widen(max_accel * frame.turn_rate.Max()) : 0};
}

PlanBounds CentrePiece::BoundInPlan(double from_m, double to_m) const {
  const FrameEnclosure frame = EncloseFrame(*geometry_, from_m, to_m);
  const Enclosure s_m = Enclosure::Between(from_m, to_m);
  const Jet<Enclosure> left = OffsetsAt(s_m).left_m;
  const Jet<Enclosure> half = HalfWidthAt(s_m);
  const PlanMotion motion(frame.speed, frame.turn_rate, frame.turn_accel, left);
  return {.max_along_speed = motion.along.Max(),
          .max_edge_speed = left.rate.Max() + half.rate.Max(),
          .max_turn_rate = frame.turn_rate.Max(),
          .edge_error_m = half.value.error + record_error_m_,
          .forward_error = frame.tangent_error + 8 * kUnitRoundoff};
}

absl::StatusOr<Waypoint> ExactWaypoint(const Road& road, LaneType type,
                                       const LanePosition& position,
                                       const CentrePiece& piece,
                                       const CentrePoint& centre) {
  const double sign = road.RunsWithS(position.lane.lane) ? 1 : -1;
  const Vec3 forward = sign * centre.velocity;
  const double plan_speed = glm::length(Vec2(forward));
  // Below this, rounding would decide the heading.
  constexpr double kMinSpeed = 1e-12;
  if (!(plan_speed > kMinSpeed && plan_speed < kInfinity)) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "road %s, section %d, lane %d: the centre has no direction at s = %g",
        Quoted(road.id), position.lane.section, position.lane.lane,
        position.s_m));
  }
  // Adding zero turns a negative zero into a positive one.
  const double pitch_rad =
      forward.z == 0 ? 0 : std::atan(forward.z / plan_speed);
  return Waypoint{
      .position = position,
      .transform = {.location_m = centre.point_m,
                    .pitch_deg = RadToDeg(pitch_rad),
                    .yaw_deg = RadToDeg(std::atan2(forward.y + 0.0, forward.x)),
                    .roll_deg =
                        RadToDeg(sign * piece.RollRad(position.s_m)) + 0.0},
      .lane_width_m = std::max(0.0, piece.width_m().At(position.s_m)),
      .lane_type = type,
      .junction = road.junction};
}

}  // namespace roadlens::map

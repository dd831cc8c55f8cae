#include "core/actor.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/blueprint.h"
#include "core/check.h"
#include "core/status.h"

namespace roadlens {
namespace {

std::optional<uint32_t> ParseColor(absl::string_view text) {
  constexpr size_t kMaxBytes = 32;
  if (text.empty() || text.size() > kMaxBytes) return std::nullopt;
  uint32_t color = 0;
  if (absl::ConsumePrefix(&text, "#")) {
    const bool valid =
        text.size() == 6 &&
        std::all_of(text.begin(), text.end(), absl::ascii_isxdigit) &&
        absl::SimpleHexAtoi(text, &color);
    return valid ? std::optional(color) : std::nullopt;
  }
  int parts = 0;
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    uint32_t byte = 0;
    if (!absl::SimpleAtoi(part, &byte) || byte > 255) return std::nullopt;
    color = color << 8 | byte;
    ++parts;
  }
  return parts == 3 ? std::optional(color) : std::nullopt;
}

// Like CheckRange, with nothing to pay for a vector that is unset.
absl::Status CheckGiven(absl::string_view field,
                        const std::optional<Vec3>& given, double low,
                        double high) {
  return given ? CheckRange(field, *given, low, high) : absl::OkStatus();
}

absl::Status CheckFields(const Actor& actor, bool color_is_valid) {
  if (actor.id == 0 || actor.id >= kFirstSceneryId) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "id is %d; expected 1 to %d", actor.id, kFirstSceneryId - 1));
  }
  if (!actor.color.empty() && !color_is_valid) {
    return absl::InvalidArgumentError(absl::StrFormat(
        R"(color is %s; expected "R,G,B", each from 0 to 255, or "#RRGGBB")",
        Quoted(actor.color)));
  }
  if (actor.tag) {
    RETURN_IF_ERROR(
        CheckRange("tag", static_cast<int>(*actor.tag), 0, kTagCount - 1));
  }
  if (actor.actor_class) {
    RETURN_IF_ERROR(CheckRange("actor_class",
                               static_cast<int>(*actor.actor_class), 0,
                               static_cast<int>(ActorClass::kProp)));
  }
  RETURN_IF_ERROR(CheckTransform(actor.transform, "transform"));
  RETURN_IF_ERROR(
      CheckGiven("velocity", actor.velocity_mps, -kMaxSpeedMps, kMaxSpeedMps));
  RETURN_IF_ERROR(CheckGiven("box_extent", actor.box_extent_m, 0, kMaxExtentM));
  return CheckGiven("box_center", actor.box_center_m, -kMaxExtentM,
                    kMaxExtentM);
}

// The actor's class and the size that it has unless it gives one.
Blueprint ChooseBlueprint(const Actor& actor, std::vector<std::string>& notes) {
  const std::optional<Blueprint> known = FindBlueprint(actor.blueprint);
  if (known) {
    return {known->id, actor.actor_class.value_or(known->actor_class),
            known->extent_m};
  }
  const ActorClass actor_class = actor.actor_class.value_or(
      GuessClass(actor.blueprint, actor.box_extent_m));
  const bool sized_prop =
      actor.box_extent_m && absl::StartsWith(actor.blueprint, "static.");
  if (!actor.actor_class && !sized_prop) {
    notes.push_back(absl::StrFormat(
        "actor %d: blueprint %s is unknown; drawn as class %s", actor.id,
        Quoted(actor.blueprint), ClassName(actor_class)));
  }
  return {"", actor_class, TypicalExtentM(actor_class)};
}

Vec3 ChooseExtentM(const Actor& actor, const Vec3& usual_m,
                   std::vector<std::string>& notes) {
  const Vec3 given_m = actor.box_extent_m.value_or(usual_m);
  Vec3 extent_m = given_m;
  for (int axis = 0; axis < 3; ++axis) {
    if (extent_m[axis] < kMinExtentM) extent_m[axis] = usual_m[axis];
  }
  if (extent_m != given_m) {
    notes.push_back(absl::StrFormat(
        "actor %d: box_extent (%g, %g, %g) has a zero side; drawn as "
        "(%g, %g, %g)",
        actor.id, given_m.x, given_m.y, given_m.z, extent_m.x, extent_m.y,
        extent_m.z));
  }
  return extent_m;
}

}  // namespace

absl::Status CheckTransform(const Transform& transform,
                            absl::string_view field) {
  constexpr double kMaxAngleDeg = 1e12;
  const std::tuple<const char*, double, double> members[] = {
      {"x", transform.location_m.x, kMaxCoordinateM},
      {"y", transform.location_m.y, kMaxCoordinateM},
      {"z", transform.location_m.z, kMaxCoordinateM},
      {"pitch", transform.pitch_deg, kMaxAngleDeg},
      {"yaw", transform.yaw_deg, kMaxAngleDeg},
      {"roll", transform.roll_deg, kMaxAngleDeg}};
  for (const auto& [name, value, limit] : members) {
    if (std::abs(value) <= limit) continue;
    return CheckRange(absl::StrCat(field, ".", name), value, -limit, limit);
  }
  return absl::OkStatus();
}

absl::Status ResolveActor(const Actor& actor, ActorState& state,
                          std::vector<std::string>& notes) {
  state.color_srgb = ParseColor(actor.color);
  if (const absl::Status status =
          CheckFields(actor, state.color_srgb.has_value());
      !status.ok()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("actor %d: %s", actor.id, status.message()));
  }
  const Blueprint blueprint = ChooseBlueprint(actor, notes);
  const Vec3 extent_m = ChooseExtentM(actor, blueprint.extent_m, notes);
  const bool walker = blueprint.actor_class == ActorClass::kWalker;
  const bool fixture = blueprint.actor_class == ActorClass::kProp &&
                       absl::StartsWith(actor.blueprint, "static.");
  state.id = actor.id;
  state.actor_class = blueprint.actor_class;
  state.tag = actor.tag.value_or(fixture ? Tag::kStatic
                                         : ClassTag(blueprint.actor_class));
  state.previous_pose = state.pose = ToPose(actor.transform);
  state.box_center_m =
      actor.box_center_m.value_or(Vec3(0, 0, walker ? 0 : extent_m.z));
  state.box_extent_m = extent_m;
  state.light_state = actor.light_state;
  state.is_new = true;
  state.blueprint = actor.blueprint;
  return absl::OkStatus();
}

}  // namespace roadlens

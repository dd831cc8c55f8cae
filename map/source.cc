#include "map/source.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/cancel.h"
#include "core/check.h"

namespace roadlens::map {
namespace {

constexpr size_t kMaxIdBytes = 256;
// A profile that starts less late than this was meant to start on time.
constexpr double kHairM = 1e-3;

}  // namespace

void Source::EnterRoad(absl::string_view id) {
  CancellationPoint();
  road_id_.assign(id.data(), id.size());
  lane_.reset();
}

void Source::EnterLane(int section, int lane) { lane_.emplace(section, lane); }

std::string Source::LanePlace() const {
  return absl::StrFormat("section %d, lane %d", lane_->first, lane_->second);
}

void Source::Fail(Node node, absl::string_view message) {
  if (!ok()) return;
  std::string place =
      absl::StrCat("line ", document_.LineAt(node.offset_debug()));
  if (!road_id_.empty()) absl::StrAppend(&place, ", road ", Quoted(road_id_));
  if (lane_) absl::StrAppend(&place, ", ", LanePlace());
  status_ = absl::InvalidArgumentError(absl::StrCat(place, ": ", message));
}

void Source::Refuse(Node node, const char* field, absl::string_view expected) {
  if (!ok()) return;
  const pugi::xml_attribute attribute = node.attribute(field);
  Fail(node, absl::StrFormat("%s.%s is %s; expected %s", node.name(), field,
                             attribute ? Quoted(attribute.value()) : "missing",
                             expected));
}

void Source::NoteRepair(absl::string_view message) {
  if (!Steps(1)) return;
  repairs_.push_back({road_id_, lane_ ? absl::StrCat(LanePlace(), ": ", message)
                                      : absl::StrCat(message)});
}

void Source::NoteRecord(const char* name, double s_m, const char* what) {
  NoteRepair(absl::StrFormat("%s at s = %.10g %s", name, s_m, what));
}

absl::string_view Source::NextText(Node node, const char* field) {
  if (node != last_node_) next_attribute_ = pugi::xml_attribute();
  last_node_ = node;
  return Text(node.attribute(field, next_attribute_));
}

double Source::ToNumber(Node node, const char* field, absl::string_view text) {
  CancellationPoint();
  const std::optional<double> number = ParseNumber(text);
  if (!number) Refuse(node, field, "a finite number");
  return number.value_or(0);
}

double Source::ToDistance(Node node, const char* field,
                          absl::string_view text) {
  const double number = ToNumber(node, field, text);
  if (std::abs(number) <= kMaxDistanceM) return number;
  Refuse(node, field, "a number from -1e8 to 1e8");
  return 0;
}

double Source::Number(Node node, const char* field) {
  return ToNumber(node, field, NextText(node, field));
}

double Source::Distance(Node node, const char* field) {
  return ToDistance(node, field, NextText(node, field));
}

double Source::Distance(Node node, const char* field, double fallback) {
  const absl::string_view text = NextText(node, field);
  return text.empty() ? fallback : ToDistance(node, field, text);
}

int Source::Integer(Node node, const char* field) {
  const std::optional<double> number = ParseNumber(Text(node, field));
  if (number && std::abs(*number) <= 1e9 && *number == std::floor(*number)) {
    return static_cast<int>(*number);
  }
  Refuse(node, field, "a whole number");
  return 0;
}

absl::string_view Source::Id(Node node, const char* field) {
  CancellationPoint();
  const absl::string_view id = Text(node, field);
  if (!id.empty() && id.size() <= kMaxIdBytes) return id;
  Refuse(node, field, "an id of 1 to 256 bytes");
  return {};
}

Cubic Source::Coefficients(Node node, double s_m) {
  return {s_m, Number(node, "a"), Number(node, "b"), Number(node, "c"),
          Number(node, "d")};
}

double Source::RoadS(Node node, const Road& road) {
  const double s_m = Distance(node, "s");
  const double inside_m = std::clamp(s_m, 0.0, road.length_m);
  if (std::abs(s_m - inside_m) > kRoundingM) {
    NoteRecord(node.name(), s_m, "is off the road; moved to the nearer end");
  }
  return inside_m;
}

Profile Source::ReadProfile(Node parent, const ProfileSpec& spec) {
  struct Entry : Cubic {
    Node node;
  };
  std::vector<Entry> entries;
  for (const Node node : parent.children(spec.name)) {
    if (!Record()) return {};
    const double s_m = spec.base_s_m + Distance(node, spec.start_field);
    entries.push_back({Coefficients(node, s_m), node});
  }
  Tidy(entries, spec.name, spec.from_m, spec.to_m, spec.shared);
  if (entries.empty() || !ok()) return {};

  Profile profile;
  profile.pieces.reserve(entries.size());
  const double late_m = entries[0].s_m - spec.from_m;
  if (late_m > 0) {
    const bool zero = spec.zero_before && late_m > kHairM;
    profile.pieces.push_back({spec.from_m, zero ? 0 : entries[0].a});
    if (late_m > kRoundingM) {
      NoteRecord(spec.name, entries[0].s_m,
                 zero ? "starts late; zero is used before it"
                      : "starts late; its first value is used before it");
    }
  }
  for (size_t i = 0; i < entries.size(); ++i) {
    const Cubic& piece = entries[i];
    const double end_m =
        i + 1 < entries.size() ? entries[i + 1].s_m : spec.to_m;
    if (!(piece.Magnitude(std::max(end_m, piece.s_m)) <= kMaxDistanceM)) {
      Fail(entries[i].node,
           absl::StrFormat("%s has a, b, c, d = %g, %g, %g, %g; expected terms "
                           "that stay within 1e8",
                           spec.name, piece.a, piece.b, piece.c, piece.d));
    }
    // Writers often repeat a constant at every geometry.
    const Cubic* last =
        profile.pieces.empty() ? nullptr : &profile.pieces.back();
    const auto constant = [](const Cubic& f) {
      return f.b == 0 && f.c == 0 && f.d == 0;
    };
    if (last && last->a == piece.a && constant(*last) && constant(piece)) {
      continue;
    }
    profile.pieces.push_back(piece);
  }
  return profile;
}

}  // namespace roadlens::map

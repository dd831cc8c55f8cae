#include "server/world_edits.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/errors.h"
#include "server/wire.h"

namespace roadlens::server {
namespace {

static_assert(static_cast<int>(render::Wrap::kMirror) ==
              v1::Sampler::WRAP_MIRROR - 1);

absl::StatusOr<render::Sampler> ReadSampler(const v1::Sampler& given) {
  for (const int wrap : {given.wrap_u(), given.wrap_v()}) {
    if (!v1::Sampler::Wrap_IsValid(wrap))
      return BadField("a wrap", wrap, "REPEAT, CLAMP or MIRROR");
  }
  if (!v1::Sampler::Filter_IsValid(given.filter()))
    return BadField("filter", given.filter(), "LINEAR or NEAREST");
  const auto read = [](int wrap) {
    return static_cast<render::Wrap>(std::max(wrap - 1, 0));
  };
  return render::Sampler{read(given.wrap_u()), read(given.wrap_v()),
                         given.filter() == v1::Sampler::FILTER_NEAREST};
}

// The first level, without its data.
absl::StatusOr<render::Pixels> ReadLayout(const v1::TextureEdit& given,
                                          render::TextureRole role) {
  using Edit = v1::TextureEdit;
  constexpr int kMost = render::kMaxTextureSize;
  RETURN_IF_ERROR(CheckRange("width", given.width(), 1, kMost));
  RETURN_IF_ERROR(CheckRange("height", given.height(), 1, kMost));
  RETURN_IF_ERROR(CheckRange("channels", given.channels(), 1, 4));
  RETURN_IF_ERROR(
      CheckRange("the number of levels", given.levels_size(), 1,
                 std::bit_width(std::max(given.width(), given.height()))));
  if (!Edit::PixelType_IsValid(given.pixel_type()))
    return BadField("pixel_type", given.pixel_type(), "UINT8 or FLOAT32");
  if (!Edit::ColorSpace_IsValid(given.color_space()))
    return BadField("color_space", given.color_space(), "SRGB or LINEAR");
  const bool is_float = given.pixel_type() == Edit::PIXEL_TYPE_FLOAT32;
  return render::Pixels{
      .width = static_cast<int>(given.width()),
      .height = static_cast<int>(given.height()),
      .channels = static_cast<int>(given.channels()),
      .is_float = is_float,
      .srgb = given.color_space() == Edit::COLOR_SPACE_UNSPECIFIED
                  ? role == render::kAlbedo && !is_float
                  : given.color_space() == Edit::COLOR_SPACE_SRGB};
}

absl::Status ReadTexture(const v1::TextureEdit& given,
                         render::TextureEdit& edit) {
  const auto& roles = render::kTextureRoleNames;
  const size_t slash = given.name().rfind('/');
  const auto* role =
      std::find(roles.begin(), roles.end(), given.name().substr(slash + 1));
  if (slash == std::string::npos || role == roles.end()) {
    return absl::InvalidArgumentError(
        "expected a material's name, then /albedo, /alpha_map, /relief or "
        "/variation");
  }
  edit.material = given.name().substr(0, slash);
  edit.role = static_cast<render::TextureRole>(role - roles.begin());
  if (given.levels().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(edit.sampler, ReadSampler(given.sampler()));
  ASSIGN_OR_RETURN(render::Pixels level, ReadLayout(given, edit.role));
  for (const std::string& bytes : given.levels()) {
    const size_t expected = (level.is_float ? sizeof(float) : 1) *
                            level.channels * level.width * level.height;
    if (bytes.size() != expected) {
      return BadField(
          absl::StrCat("levels[", edit.levels.size(), "]"),
          absl::StrCat(bytes.size(), " bytes"),
          absl::StrCat(expected, ", for ", level.width, "x", level.height));
    }
    level.data = bytes.data();
    edit.levels.push_back(level);
    level.width = std::max(level.width / 2, 1);
    level.height = std::max(level.height / 2, 1);
  }
  return absl::OkStatus();
}

absl::StatusOr<render::UvTransform> ReadUvTransform(
    const v1::MaterialEdit::UvTransform& given) {
  constexpr double kMost = 1e4;
  const Vec2f scale(given.has_scale_u() ? given.scale_u() : 1,
                    given.has_scale_v() ? given.scale_v() : 1);
  const std::pair<const char*, float> numbers[] = {
      {"offset_u", given.offset_u()},
      {"offset_v", given.offset_v()},
      {"rotation", given.rotation()},
      {"scale_u", scale.x},
      {"scale_v", scale.y}};
  for (const auto& [name, value] : numbers) {
    RETURN_IF_ERROR(
        CheckRange(absl::StrCat("uv_transform.", name), value, -kMost, kMost));
  }
  const double angle_rad = DegToRad(double{given.rotation()});
  const Vec2f turn(std::cos(angle_rad), std::sin(angle_rad));
  return render::UvTransform{Vec2f(turn.x, -turn.y) * scale.x,
                             Vec2f(turn.y, turn.x) * scale.y,
                             {given.offset_u(), given.offset_v()}};
}

absl::Status ReadMaterial(const v1::MaterialEdit& given,
                          render::MaterialEdit& edit) {
  using Edit = v1::MaterialEdit;
  const auto color = [](const Edit::Color& c) {
    return Vec3(c.r(), c.g(), c.b());
  };
  edit.name = given.name();
  if (given.has_base_color()) edit.base_color = color(given.base_color());
  if (given.has_roughness()) edit.roughness = given.roughness();
  if (given.has_metallic()) edit.metallic = given.metallic();
  if (given.has_emission_nits())
    edit.emission_nits = color(given.emission_nits());
  if (!Edit::AlphaMode_IsValid(given.alpha_mode()))
    return BadField("alpha_mode", given.alpha_mode(), "OPAQUE or MASK");
  if (given.alpha_mode() != Edit::ALPHA_MODE_UNSPECIFIED)
    edit.cutout = given.alpha_mode() == Edit::ALPHA_MODE_MASK;
  if (given.has_alpha_cutoff()) edit.alpha_cutoff = given.alpha_cutoff();
  if (given.has_uv_transform()) {
    ASSIGN_OR_RETURN(edit.uv_transform, ReadUvTransform(given.uv_transform()));
  }
  for (const Edit::Plane& plane : given.clipping().planes())
    edit.clip_planes.push_back({FromProto(plane.normal()), plane.offset_m()});
  if (given.has_double_sided()) edit.double_sided = given.double_sided();
  if (given.has_visible()) edit.visible = given.visible();
  if (given.has_casts_shadow()) edit.casts_shadow = given.casts_shadow();
  if (given.has_tag()) {
    RETURN_IF_ERROR(CheckRange("tag", given.tag(), 0, kTagCount - 1));
    edit.tag = static_cast<Tag>(given.tag());
  }
  return absl::OkStatus();
}

// Each field that `given` sets replaces that of `merged` whole, where MergeFrom
// alone would mix the two.
void Overlay(const v1::MaterialEdit& given, v1::MaterialEdit& merged) {
  const google::protobuf::Reflection& reflection =
      *v1::MaterialEdit::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(given, &fields);
  for (const auto* field : fields) reflection.ClearField(&merged, field);
  merged.MergeFrom(given);
  merged.clear_restore();
  merged.DiscardUnknownFields();
}

template <typename Messages>
absl::Status CheckNames(absl::string_view kind, const Messages& edits) {
  RETURN_IF_ERROR(CheckSize(kind, edits.size(), kMaxEdits));
  std::set<std::string> names;
  for (const auto& edit : edits) {
    if (names.insert(edit.name()).second) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        kind, " has the name ", Quoted(edit.name()), " more than once"));
  }
  return absl::OkStatus();
}

}  // namespace

WorldEdits::~WorldEdits() {
  totals_.Claim(0, claimed_bytes_).IgnoreError();
  render::OverrideStats gone = cache_.stats();
  gone.overrides = gone.masks = gone.bytes_held = 0;
  totals_.Add(cache_.stats(), gone);
}

absl::Status WorldEdits::Apply(const v1::AssetEdits& edits, bool restore_all) {
  RETURN_IF_ERROR(CheckNames("textures", edits.textures()));
  RETURN_IF_ERROR(CheckNames("materials", edits.materials()));
  render::Edits read{.restore_all = restore_all};
  auto textures = restore_all ? decltype(textures_)() : textures_;
  auto materials = restore_all ? decltype(materials_)() : materials_;
  for (const v1::TextureEdit& given : edits.textures()) {
    // Pixels that are sent again are held once.
    const auto old = textures_.find(given.name());
    const bool resent =
        old != textures_.end() &&
        google::protobuf::util::MessageDifferencer::Equals(*old->second, given);
    const auto kept =
        resent ? old->second : std::make_shared<const v1::TextureEdit>(given);
    render::TextureEdit& edit = read.textures.emplace_back();
    edit.owner = textures[given.name()] = kept;
    RETURN_IF_ERROR(
        WithContext(absl::StrCat("texture ", Quoted(given.name()), ": "),
                    ReadTexture(*kept, edit)));
    if (edit.levels.empty()) textures.erase(given.name());
  }
  for (const v1::MaterialEdit& given : edits.materials()) {
    v1::MaterialEdit& merged = materials[given.name()];
    if (given.restore()) merged.Clear();
    Overlay(given, merged);
    render::MaterialEdit& edit = read.materials.emplace_back();
    RETURN_IF_ERROR(
        WithContext(absl::StrCat("material ", Quoted(given.name()), ": "),
                    ReadMaterial(merged, edit)));
    if (edit == render::MaterialEdit{edit.name}) materials.erase(given.name());
  }
  const render::OverrideStats before = cache_.stats();
  RETURN_IF_ERROR(cache_.Apply(read, [&](size_t bytes) {
    return totals_.Claim(static_cast<int64_t>(bytes), claimed_bytes_);
  }));
  totals_.Add(before, cache_.stats());
  textures_ = std::move(textures);
  materials_ = std::move(materials);
  return absl::OkStatus();
}

size_t WorldEdits::sent_bytes() const {
  size_t bytes = 0;
  for (const auto& [name, edit] : textures_) bytes += edit->ByteSizeLong();
  return bytes;
}

void WorldEdits::Save(v1::AssetEdits& edits) const {
  for (const auto& [name, edit] : textures_) *edits.add_textures() = *edit;
  for (const auto& [name, edit] : materials_) *edits.add_materials() = edit;
}

}  // namespace roadlens::server

#include "render/edits/edits.h"

#include <cmath>
#include <cstring>
#include <string_view>

#include "absl/strings/str_format.h"
#include "core/check.h"
#include "core/digest.h"
#include "core/status.h"

namespace roadlens::render {
namespace {

size_t ChannelBytes(const Pixels& pixels) {
  return pixels.is_float ? sizeof(float) : 1;
}

std::string_view View(const Pixels& pixels) {
  return {
      static_cast<const char*>(pixels.data),
      ChannelBytes(pixels) * pixels.channels * pixels.width * pixels.height};
}

Digest LayoutDigest(const TextureEdit& edit) {
  const Pixels& image = edit.levels[0];
  const Sampler& sampler = edit.sampler;
  return Digest().Add(edit.role, image.width, image.height, image.is_float,
                      sampler.wrap_u, sampler.wrap_v, sampler.nearest);
}

template <typename Value>
absl::Status CheckGiven(const char* field, const std::optional<Value>& value,
                        double most) {
  return value ? CheckRange(field, *value, 0, most) : absl::OkStatus();
}

}  // namespace

absl::Status CheckValues(const TextureEdit& edit) {
  for (size_t level = 0; level < edit.levels.size(); ++level) {
    if (!edit.levels[level].is_float) continue;
    const std::string_view bytes = View(edit.levels[level]);
    for (size_t at = 0; at < bytes.size(); at += sizeof(float)) {
      float value;
      std::memcpy(&value, &bytes[at], sizeof value);
      if (std::isfinite(value)) continue;
      return absl::InvalidArgumentError(
          absl::StrFormat("value %d of levels[%d] is %f; expected a finite one",
                          at / sizeof(float), level, value));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckValues(const MaterialEdit& edit) {
  RETURN_IF_ERROR(CheckGiven("base_color", edit.base_color, 16));
  RETURN_IF_ERROR(CheckGiven("roughness", edit.roughness, 1));
  RETURN_IF_ERROR(CheckGiven("metallic", edit.metallic, 1));
  RETURN_IF_ERROR(CheckGiven("emission_nits", edit.emission_nits, 1e6));
  RETURN_IF_ERROR(CheckGiven("alpha_cutoff", edit.alpha_cutoff, 1));
  RETURN_IF_ERROR(CheckRange("the number of clipping planes",
                             static_cast<double>(edit.clip_planes.size()), 0,
                             kMaxClipPlanes));
  for (const ClipPlane& plane : edit.clip_planes) {
    RETURN_IF_ERROR(CheckRange("the length of a clipping normal",
                               glm::length(plane.normal), 1e-9, 1e9));
    RETURN_IF_ERROR(
        CheckRange("a clipping offset_m", plane.offset_m, -1e18, 1e18));
  }
  return absl::OkStatus();
}

void ApplyFields(const MaterialEdit& edit, Material& material) {
  if (edit.base_color) material.base_color = Vec3f(*edit.base_color);
  if (edit.emission_nits) material.emission_nits = Vec3f(*edit.emission_nits);
  material.roughness = edit.roughness.value_or(material.roughness);
  material.metallic = edit.metallic.value_or(material.metallic);
  material.cutout = edit.cutout.value_or(material.cutout);
  material.double_sided = edit.double_sided.value_or(material.double_sided);
  material.visible = edit.visible.value_or(material.visible);
  material.casts_shadow = edit.casts_shadow.value_or(material.casts_shadow);
  material.tag = edit.tag.value_or(material.tag);
  if (const std::optional<UvTransform>& then = edit.uv_transform) {
    const UvTransform own = material.uv_transform.value_or(UvTransform());
    const UvTransform linear{then->per_u, then->per_v};
    material.uv_transform = {linear(own.per_u), linear(own.per_v),
                             (*then)(own.offset)};
  }
  material.clip_planes = edit.clip_planes;
}

uint64_t DigestOf(const TextureEdit& edit) {
  Digest digest = LayoutDigest(edit);
  digest.Add(edit.material, edit.levels[0].srgb);
  for (const Pixels& level : edit.levels) digest.Add(View(level));
  return digest.value();
}

uint64_t DigestOf(const MaterialEdit& edit) {
  Digest digest;
  digest.Add(edit.name, edit.base_color, edit.roughness, edit.metallic,
             edit.emission_nits, edit.cutout, edit.alpha_cutoff,
             edit.double_sided, edit.visible, edit.casts_shadow, edit.tag,
             edit.clip_planes.size());
  for (const ClipPlane& plane : edit.clip_planes)
    digest.Add(plane.normal, plane.offset_m);
  if (const std::optional<UvTransform>& uv = edit.uv_transform) {
    digest.Add(uv->per_u.x, uv->per_u.y, uv->per_v.x, uv->per_v.y, uv->offset.x,
               uv->offset.y);
  }
  return digest.value();
}

uint64_t AlphaDigestOf(const TextureEdit& edit) {
  const bool is_map = edit.role == kAlphaMap;
  Digest digest = LayoutDigest(edit);
  digest.Add(is_map && edit.levels[0].srgb);
  for (const Pixels& level : edit.levels) {
    const std::string_view bytes = View(level);
    const size_t size = ChannelBytes(level);
    const size_t stride = size * level.channels;
    std::string alphas(bytes.size() / level.channels, 0);
    const size_t first = is_map ? 0 : stride - size;
    for (size_t byte = 0; byte < size; ++byte) {
      for (size_t from = first + byte, to = byte; to < alphas.size();
           from += stride, to += size)
        alphas[to] = bytes[from];
    }
    digest.Add(alphas);
  }
  return digest.value();
}

size_t BytesOf(const TextureEdit& edit) {
  size_t bytes = 0;
  for (const Pixels& level : edit.levels) bytes += View(level).size();
  return bytes;
}

}  // namespace roadlens::render

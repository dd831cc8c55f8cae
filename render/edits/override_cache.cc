#include "render/edits/override_cache.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/cancel.h"
#include "core/check.h"
#include "core/status.h"

namespace roadlens::render {
namespace {

bool HasAlpha(const Pixels& pixels) { return pixels.channels % 2 == 0; }

absl::Status About(absl::string_view kind, const std::string& name,
                   const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat(kind, " ", Quoted(name), ": ", status.message())};
}

// The alpha of a texture's first level.
std::vector<uint8_t> AlphaBytes(const Texture& texture) {
  const int size = texture.size();
  std::vector<uint8_t> alphas(static_cast<size_t>(size) * size);
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x)
      alphas[y * size + x] = texture.texels()[y * (size + 1) + x] >> 24 & 255;
  }
  return alphas;
}

bool CastSameShadows(const Material& a, const Material& b) {
  const bool casts = a.visible && a.casts_shadow;
  if (casts != (b.visible && b.casts_shadow)) return false;
  if (!casts) return true;
  return a.double_sided == b.double_sided && a.clip_planes == b.clip_planes &&
         a.cutout == b.cutout &&
         (!a.cutout ||
          (&a.coverage() == &b.coverage() && a.uv_transform == b.uv_transform));
}

// Never the same twice, so no world can find the shadow pages of another.
uint64_t NewShadowStamp() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace

size_t EditedTextureBytes(int width, int height) {
  const size_t side = Pixels{width, height}.side();
  return side * side * 16 / 3;  // Four bytes a texel, and a third for mipmaps.
}

void CollectMaterials(const Scene& scene, std::vector<MaterialPtr>& materials) {
  absl::flat_hash_set<const void*> seen;
  for (const Instance& instance : scene.instances()) {
    if (!seen.insert(instance.model).second) continue;
    for (const Model::Level& level : instance.model->levels) {
      for (const MaterialPtr& material : level.mesh.materials) {
        if (seen.insert(material.get()).second) materials.push_back(material);
      }
    }
  }
}

OverrideCache::OverrideCache(const std::vector<MaterialPtr>& sources) {
  std::map<std::string, std::vector<MaterialPtr>> by_name;
  absl::flat_hash_set<const Material*> seen;
  for (const MaterialPtr& source : sources) {
    if (!source->name.empty() && seen.insert(source.get()).second)
      by_name[source->name].push_back(source);
  }
  for (auto& [name, materials] : by_name) {
    slot_by_name_[name] = static_cast<int>(slots_.size());
    slots_.push_back({std::move(materials), {{.name = name}}});
  }
}

absl::StatusOr<OverrideCache::Wish*> OverrideCache::FindWish(
    const std::string& name, Wishes& wishes) const {
  const auto found = slot_by_name_.find(name);
  if (found == slot_by_name_.end()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the world has no material ", Quoted(name), "; ListAssets names them"));
  }
  const int slot = found->second;
  return &wishes.try_emplace(slot, slots_[slot].wish).first->second;
}

absl::Status OverrideCache::AddWish(const TextureEdit& edit,
                                    Wishes& wishes) const {
  ASSIGN_OR_RETURN(Wish* const wish, FindWish(edit.material, wishes));
  std::shared_ptr<Upload>& upload = wish->uploads[edit.role];
  upload = nullptr;
  if (edit.levels.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(CheckValues(edit));
  const uint64_t digest = DigestOf(edit);
  upload = slots_[slot_by_name_.at(edit.material)].wish.uploads[edit.role];
  if (upload != nullptr && upload->digest == digest) return absl::OkStatus();
  const bool shapes = edit.role == kAlphaMap ||
                      (edit.role == kAlbedo && HasAlpha(edit.levels[0]));
  upload = std::make_shared<Upload>(
      Upload{edit, digest, shapes ? AlphaDigestOf(edit) | 1 : 0});
  return absl::OkStatus();
}

absl::Status OverrideCache::AddWish(const MaterialEdit& edit,
                                    Wishes& wishes) const {
  ASSIGN_OR_RETURN(Wish* const wish, FindWish(edit.name, wishes));
  wish->fields = edit;
  return CheckValues(edit);
}

size_t OverrideCache::TextureBytes(const Wishes& wishes) const {
  size_t bytes = 0;
  for (int slot = 0; slot < std::ssize(slots_); ++slot) {
    const auto found = wishes.find(slot);
    const Wish& wish =
        found == wishes.end() ? slots_[slot].wish : found->second;
    for (const std::shared_ptr<Upload>& upload : wish.uploads) {
      if (upload == nullptr) continue;
      const Pixels& first = upload->edit.levels[0];
      bytes +=
          BytesOf(upload->edit) + EditedTextureBytes(first.width, first.height);
    }
  }
  return bytes;
}

void OverrideCache::MakeTexture(Upload& upload) {
  const TextureEdit& edit = upload.edit;
  if (upload.texture != nullptr || edit.role == kAlphaMap) return;
  using Kind = Texture::Kind;
  const Kind color = HasAlpha(edit.levels[0]) ? Kind::kCutout : Kind::kColor;
  upload.texture = Texture::FromPixels(
      edit.levels, {.kind = edit.role == kAlbedo ? color : Kind::kData,
                    .sampler = edit.sampler,
                    .alpha_cutoff = std::nullopt});
  stats_.bytes_copied += upload.texture->bytes();
}

void OverrideCache::SetMask(const Material& source, Slot& slot,
                            Material& material) {
  const Upload* albedo = slot.wish.uploads[kAlbedo].get();
  const Upload* map = slot.wish.uploads[kAlphaMap].get();
  const Texture* own = source.albedo.get();
  const float own_cutoff = own != nullptr ? own->alpha_cutoff() : 0.5F;
  const float cutoff = slot.wish.fields.alpha_cutoff.value_or(own_cutoff);
  if (own != nullptr &&
      (albedo != nullptr || own->kind() != Texture::Kind::kCutout))
    own = nullptr;
  if (albedo != nullptr && albedo->alpha_digest == 0) albedo = nullptr;
  if (own == nullptr && albedo == nullptr && map == nullptr) {
    material.cutout = false;  // Its alpha is 1 everywhere.
    return;
  }
  if (own != nullptr && own->mask() != nullptr && map == nullptr &&
      cutoff == own_cutoff) {
    ++stats_.mask_hits;
    return;
  }
  const MaskKey& key =
      slot.masks.emplace_back(own, albedo != nullptr ? albedo->alpha_digest : 0,
                              map != nullptr ? map->alpha_digest : 0, cutoff);
  std::shared_ptr<const CoverageMask>& mask = masks_[key];
  ++(mask != nullptr ? stats_.mask_hits : stats_.mask_rebuilds);
  if (mask == nullptr) {
    std::vector<AlphaSource> factors;
    std::vector<uint8_t> own_alphas;
    Pixels own_image;
    if (own != nullptr) {
      own_alphas = AlphaBytes(*own);
      own_image = {own->size(), own->size(), 1};
      own_image.data = own_alphas.data();
      factors.push_back({{&own_image, 1}, 0, own->sampler()});
    }
    if (albedo != nullptr)
      factors.push_back({albedo->edit.levels, 3, albedo->edit.sampler});
    if (map != nullptr)
      factors.push_back({map->edit.levels, 0, map->edit.sampler});
    mask = std::make_shared<CoverageMask>(CoverageMask::Bake(factors, cutoff));
    stats_.bytes_copied += mask->bytes();
  }
  material.mask = mask;
}

MaterialPtr OverrideCache::MakeOverride(const Material& source, Slot& slot) {
  Material material = source;
  ApplyFields(slot.wish.fields, material);
  const auto& uploads = slot.wish.uploads;
  if (uploads[kAlbedo]) material.albedo = uploads[kAlbedo]->texture;
  if (uploads[kRelief]) material.relief = uploads[kRelief]->texture;
  if (uploads[kVariation]) material.variation = uploads[kVariation]->texture;
  if (material.cutout) SetMask(source, slot, material);
  ++stats_.override_rebuilds;
  return std::make_shared<const Material>(std::move(material));
}

bool OverrideCache::Refresh(Slot& slot, Overrides& table) {
  for (const std::shared_ptr<Upload>& upload : slot.wish.uploads) {
    if (upload != nullptr) MakeTexture(*upload);
  }
  slot.masks.clear();
  bool shadows_changed = false;
  for (const MaterialPtr& source : slot.sources) {
    const auto old = table.materials.extract(source.get());
    MaterialPtr now = source;
    if (!slot.wish.empty())
      now = table.materials[source.get()] = MakeOverride(*source, slot);
    shadows_changed |= !CastSameShadows(old ? *old.mapped() : *source, *now);
  }
  return shadows_changed;
}

void OverrideCache::Publish(Overrides table, bool shadows_changed) {
  table.digest = 0;
  stats_.bytes_held = 0;
  decltype(masks_) used;
  for (const Slot& slot : slots_) {
    if (slot.wish.empty()) continue;
    table.digest += DigestOf(slot.wish.fields);
    for (const std::shared_ptr<Upload>& upload : slot.wish.uploads) {
      if (upload == nullptr) continue;
      table.digest += upload->digest;
      stats_.bytes_held += BytesOf(upload->edit) +
                           (upload->texture ? upload->texture->bytes() : 0);
    }
    for (const MaskKey& key : slot.masks) used[key] = masks_[key];
  }
  masks_ = std::move(used);
  for (const auto& [key, mask] : masks_) stats_.bytes_held += mask->bytes();
  if (shadows_changed) {
    const bool as_unedited =
        std::ranges::all_of(table.materials, [](const auto& entry) {
          return CastSameShadows(*entry.first, *entry.second);
        });
    table.shadow_stamp = as_unedited ? 0 : NewShadowStamp();
  }
  ++stats_.version;
  stats_.masks = masks_.size();
  stats_.overrides = table.materials.size();
  table_ = table.materials.empty()
               ? nullptr
               : std::make_shared<const Overrides>(std::move(table));
}

absl::Status OverrideCache::Apply(
    const Edits& edits, absl::FunctionRef<absl::Status(size_t)> allow) {
  Wishes wishes;
  for (int slot = 0; edits.restore_all && slot < std::ssize(slots_); ++slot)
    wishes[slot] = {{.name = slots_[slot].wish.fields.name}};
  for (const MaterialEdit& edit : edits.materials)
    RETURN_IF_ERROR(About("material", edit.name, AddWish(edit, wishes)));
  for (const TextureEdit& edit : edits.textures) {
    RETURN_IF_ERROR(
        About("texture",
              absl::StrCat(edit.material, "/", kTextureRoleNames[edit.role]),
              AddWish(edit, wishes)));
  }
  RETURN_IF_ERROR(allow(TextureBytes(wishes)));
  std::erase_if(wishes, [&](const auto& entry) {
    return entry.second == slots_[entry.first].wish;
  });
  if (wishes.empty()) return absl::OkStatus();

  const Uninterrupted whole;  // From here on, the slots change in place.
  // Renders may be reading the old table, so this changes a copy of it.
  Overrides table = table_ != nullptr ? *table_ : Overrides();
  bool shadows_changed = false;
  for (auto& [slot, wish] : wishes) {
    slots_[slot].wish = std::move(wish);
    shadows_changed |= Refresh(slots_[slot], table);
  }
  Publish(std::move(table), shadows_changed);
  return absl::OkStatus();
}

std::vector<MaterialInfo> OverrideCache::List() const {
  std::vector<MaterialInfo> infos;
  for (const Slot& slot : slots_) {
    MaterialInfo info{.name = slot.wish.fields.name,
                      .edited = !slot.wish.empty()};
    info.has_texture[kAlphaMap] = slot.wish.uploads[kAlphaMap] != nullptr;
    for (const MaterialPtr& source : slot.sources) {
      const Material& now =
          info.edited ? *table_->materials.at(source.get()) : *source;
      info.has_texture[kAlbedo] |= now.albedo != nullptr;
      info.has_texture[kRelief] |= now.relief != nullptr;
      info.has_texture[kVariation] |= now.variation != nullptr;
      info.cutout |= slot.wish.fields.cutout.value_or(source->cutout);
    }
    infos.push_back(std::move(info));
  }
  return infos;
}

}  // namespace roadlens::render

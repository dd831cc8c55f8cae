#include "server/asset_calls.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/wire.h"
#include "server/world_edits.h"

namespace roadlens::server {
namespace {

// Most worlds are never edited, so the first call makes their cache.
absl::Status WithEdits(Backend& backend, World& world,
                       absl::FunctionRef<absl::Status(WorldEdits&)> use) {
  const auto make = [&] {
    std::vector<render::MaterialPtr> sources = backend.actor_materials;
    if (const render::Registry* assets = world.stage().assets()) {
      const std::vector<render::MaterialPtr> bound = assets->ActorMaterials();
      sources.insert(sources.end(), bound.begin(), bound.end());
    }
    render::CollectMaterials(world.stage().town(), sources);
    return std::make_unique<WorldEdits>(sources, backend.edits);
  };
  ASSIGN_OR_RETURN(const Lease place, backend.workers.Admit());
  return world.Edit(make, use);
}

absl::Status Apply(Backend& backend, const v1::AssetEdits& edits,
                   bool restore_all, WorldEdits& held) {
  const auto side = [](uint32_t given) {
    return static_cast<int>(
        std::clamp<uint32_t>(given, 1, render::kMaxTextureSize));
  };
  size_t texture_bytes = 0;
  for (const v1::TextureEdit& edit : edits.textures()) {
    texture_bytes +=
        render::EditedTextureBytes(side(edit.width()), side(edit.height()));
  }
  // Textures past the limit are refused before they are made.
  const size_t bytes =
      edits.ByteSizeLong() +
      std::min<size_t>(texture_bytes, backend.limits.world_texture_bytes.value);
  ASSIGN_OR_RETURN(const Lease memory,
                   backend.memory.ReserveIfLarge(bytes, "the edit"));
  return backend.workers.Run([&] { return held.Apply(edits, restore_all); });
}

void ToProto(const render::OverrideStats& stats, v1::OverrideStats& out) {
  out.set_version(stats.version);
  out.set_mask_hits(stats.mask_hits);
  out.set_mask_rebuilds(stats.mask_rebuilds);
  out.set_override_rebuilds(stats.override_rebuilds);
  out.set_bytes_copied(stats.bytes_copied);
  out.set_overrides(stats.overrides);
  out.set_masks(stats.masks);
  out.set_bytes_held(stats.bytes_held);
}

void ToProto(const render::MaterialInfo& info, v1::MaterialInfo& out) {
  out.set_name(ValidUtf8(info.name));
  for (size_t role = 0; role < info.has_texture.size(); ++role) {
    if (!info.has_texture[role]) continue;
    out.add_textures(
        absl::StrCat(out.name(), "/", render::kTextureRoleNames[role]));
  }
  out.set_cutout(info.cutout);
  out.set_edited(info.edited);
}

}  // namespace

absl::Status StartWithEdits(Backend& backend, const v1::AssetEdits& edits,
                            World& world) {
  if (edits.textures().empty() && edits.materials().empty())
    return absl::OkStatus();
  return WithEdits(backend, world, [&](WorldEdits& held) {
    return Apply(backend, edits, false, held);
  });
}

uint64_t EditsDigest(const Snapshot& snapshot) {
  return snapshot.overrides != nullptr ? snapshot.overrides->digest : 0;
}

absl::Status UpdateAssets(Backend& backend,
                          const v1::UpdateAssetsRequest& request,
                          v1::UpdateAssetsResponse& response) {
  ASSIGN_OR_RETURN(const auto world, backend.worlds.Find(request.world_id()));
  return WithEdits(backend, *world, [&](WorldEdits& held) {
    RETURN_IF_ERROR(
        Apply(backend, request.edits(), request.restore_all(), held));
    ToProto(held.cache().stats(), *response.mutable_stats());
    return absl::OkStatus();
  });
}

absl::Status ListAssets(Backend& backend, const v1::ListAssetsRequest& request,
                        v1::ListAssetsResponse& response) {
  ASSIGN_OR_RETURN(const auto world, backend.worlds.Find(request.world_id()));
  return WithEdits(backend, *world, [&](const WorldEdits& held) {
    for (const render::MaterialInfo& info : held.cache().List()) {
      v1::MaterialInfo& out = *response.add_materials();
      out.set_slot(response.materials_size() - 1);
      ToProto(info, out);
    }
    ToProto(held.cache().stats(), *response.mutable_stats());
    if (!request.return_edits()) return absl::OkStatus();
    // The reply holds a copy, and so do its bytes.
    ASSIGN_OR_RETURN(
        const Lease memory,
        backend.memory.ReserveIfLarge(2 * held.sent_bytes(), "the reply"));
    held.Save(*response.mutable_edits());
    return absl::OkStatus();
  });
}

}  // namespace roadlens::server

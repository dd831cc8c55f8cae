#ifndef ROADLENS_RENDER_EDITS_OVERRIDE_CACHE_H_
#define ROADLENS_RENDER_EDITS_OVERRIDE_CACHE_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "render/edits/edits.h"
#include "render/scene/overrides.h"
#include "render/scene/scene.h"

namespace roadlens::render {

// What the texture made from an upload of this width and height takes.
size_t EditedTextureBytes(int width, int height);

// Appends the materials of the scene's models.
void CollectMaterials(const Scene& scene, std::vector<MaterialPtr>& materials);

// docs/asset-edits.md defines these.
struct OverrideStats {
  uint64_t version = 0;
  uint64_t mask_hits = 0;
  uint64_t mask_rebuilds = 0;
  uint64_t override_rebuilds = 0;
  uint64_t bytes_copied = 0;
  uint64_t overrides = 0;
  uint64_t masks = 0;
  uint64_t bytes_held = 0;
};

// The materials of one name, as they are drawn now.
struct MaterialInfo {
  std::string name;
  std::array<bool, kTextureRoleNames.size()> has_texture{};
  bool cutout = false;
  bool edited = false;
};

// Turns one world's edits into tables of materials. All the work is done when
// an edit arrives, and only for the names that it changes: a capture just reads
// the table that its snapshot holds. Not thread-safe, though its tables are.
class OverrideCache {
 public:
  // `sources` are all that the world may draw, in any order and with repeats.
  // Each name gets a slot, for good.
  explicit OverrideCache(const std::vector<MaterialPtr>& sources);

  // Makes a new table, unless nothing changes. `allow` is first told the bytes
  // that all uploads and the textures made from them would take. Returns its
  // error, or InvalidArgument for an unknown name or a bad value; nothing has
  // changed then.
  absl::Status Apply(
      const Edits& edits, absl::FunctionRef<absl::Status(size_t)> allow =
                              [](size_t) { return absl::OkStatus(); });

  // Null without edits. Later edits leave it as it is.
  const std::shared_ptr<const Overrides>& table() const { return table_; }
  const OverrideStats& stats() const { return stats_; }
  // By slot, which is by name.
  std::vector<MaterialInfo> List() const;

 private:
  struct Upload {
    TextureEdit edit;
    uint64_t digest = 0;
    uint64_t alpha_digest = 0;  // 0 if it has no part in a mask.
    TexturePtr texture;         // Null for an alpha map.
  };
  // What is asked of one slot.
  struct Wish {
    MaterialEdit fields;
    std::array<std::shared_ptr<Upload>, kTextureRoleNames.size()> uploads;

    bool operator==(const Wish&) const = default;
    bool empty() const { return *this == Wish{{.name = fields.name}}; }
  };
  // A source's texture, the stamps of the uploaded albedo and alpha map, and
  // the cutoff.
  using MaskKey = std::tuple<const Texture*, uint64_t, uint64_t, float>;
  struct Slot {
    std::vector<MaterialPtr> sources;
    Wish wish;
    std::vector<MaskKey> masks;  // Those in use.
  };
  using Wishes = std::map<int, Wish>;  // By slot.

  absl::StatusOr<Wish*> FindWish(const std::string& name, Wishes& wishes) const;
  absl::Status AddWish(const TextureEdit& edit, Wishes& wishes) const;
  absl::Status AddWish(const MaterialEdit& edit, Wishes& wishes) const;
  size_t TextureBytes(const Wishes& wishes) const;

  void MakeTexture(Upload& upload);
  MaterialPtr MakeOverride(const Material& source, Slot& slot);
  void SetMask(const Material& source, Slot& slot, Material& material);
  // Returns whether shadows change.
  bool Refresh(Slot& slot, Overrides& table);
  void Publish(Overrides table, bool shadows_changed);

  std::vector<Slot> slots_;
  absl::flat_hash_map<std::string, int> slot_by_name_;
  absl::flat_hash_map<MaskKey, std::shared_ptr<const CoverageMask>> masks_;
  std::shared_ptr<const Overrides> table_;
  OverrideStats stats_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_EDITS_OVERRIDE_CACHE_H_

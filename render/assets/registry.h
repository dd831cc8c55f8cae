#ifndef ROADLENS_RENDER_ASSETS_REGISTRY_H_
#define ROADLENS_RENDER_ASSETS_REGISTRY_H_

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/snapshot.h"
#include "render/assets/manifest.h"
#include "render/assets/package.h"
#include "render/scene/mesh.h"
#include "render/scene/sky_image.h"

namespace roadlens::render {

// Row 0 is the top of the images, and the relief's green runs down them.
struct TextureSet {
  TexturePtr albedo;
  TexturePtr relief;  // May be null.
  bool has_roughness = false;
  double tile_m = 1;
};

// The operator's assets, by what they are bound to. A look-up gives null, for
// the procedural asset, if its key is unbound or a file is absent, and logs
// that once. Thread-safe.
class Registry {
 public:
  using Log = std::function<void(const std::string& line)>;

  // Loads, in parallel, all that is bound but town packages. NotFound without
  // the manifest; DataLoss names a file that is damaged or leaves the cache.
  static absl::StatusOr<std::unique_ptr<const Registry>> Open(
      const std::string& manifest_path, const std::string& cache_folder,
      Log log);
  ~Registry();

  // Of the manifest, the files that Open read, and which entries are absent.
  uint64_t digest() const;

  // The first of `keys` that has a binding decides, even a null one.
  const TextureSet* Textures(std::initializer_list<std::string> keys) const;
  const SkyImage* SkyFor(const Weather& weather) const;
  // These are as MakeModel gives them.
  const Model* ModelFor(const ActorState& actor) const;
  const Model* Tree() const;
  // NotFound, with the cause, where PackageFor would give null.
  absl::Status CheckPackage(const std::string& name) const;
  // Reads the package bound to town.`name`, unless it is in use already.
  absl::StatusOr<std::shared_ptr<const Package>> PackageFor(
      const std::string& name) const;

  // Those of every model.
  std::vector<MaterialPtr> ActorMaterials() const;

  // What an image of `snapshot` owes, by id: the entries that need credit among
  // its town's and its actors', whether in view or not, and for a `photograph`
  // its sky and texture sets too. `package` is the town's setting.
  std::vector<const Credit*> CreditsFor(const std::string& package,
                                        const Snapshot& snapshot,
                                        bool photograph) const;

 private:
  struct State;

  Registry();

  std::unique_ptr<State> state_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_REGISTRY_H_

#ifndef ROADLENS_RENDER_ASSETS_TEXTURE_MAKER_H_
#define ROADLENS_RENDER_ASSETS_TEXTURE_MAKER_H_

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "render/assets/files.h"
#include "render/assets/gltf.h"
#include "render/scene/texture.h"

namespace roadlens::render {

// Larger images are scaled down to this side.
inline constexpr int kMaxAssetTextureSize = 2048;

// Makes the textures of many assets at once. An image is decoded once however
// many files hold it, and equal recipes share one texture.
class TextureMaker {
 public:
  // Images are AddImage's numbers, or -1.
  struct Recipe {
    Texture::Kind kind = Texture::Kind::kColor;  // kData makes a relief.
    Sampler sampler;
    int color = -1, occlusion = -1;
    float alpha_cutoff = 0.5F;
    int normal = -1;  // Green is up the image.
    float normal_scale = 1;
    int height = -1;           // Read only without `normal`.
    int roughness = -1;        // In red.
    int metal_roughness = -1;  // In blue and green.

    bool operator==(const Recipe&) const = default;
  };

  int AddImage(FileBytes file);
  // Run sets `target`, unless the recipe has no image.
  void Request(const Recipe& recipe, TexturePtr& target);
  // The same for all of a file's materials. Takes its images.
  void Request(Gltf& gltf);

  // Works in parallel. DataLoss names the first image that is damaged.
  absl::Status Run() &&;

 private:
  struct Job {
    Recipe recipe;
    std::vector<TexturePtr*> targets;
  };

  std::vector<FileBytes> images_;
  std::multimap<size_t, int> images_by_hash_;
  std::vector<Job> jobs_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_TEXTURE_MAKER_H_

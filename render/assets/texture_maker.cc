#include "render/assets/texture_maker.h"

#include <algorithm>
#include <array>
#include <functional>

#include "core/parallel.h"
#include "core/status.h"
#include "render/assets/image_file.h"

namespace roadlens::render {
namespace {

using Recipe = TextureMaker::Recipe;

// From black to white in a height map, over the side of its tile.
constexpr float kBumpDepth = 0.005F;

std::array<int, 6> ImagesOf(const Recipe& recipe) {
  return {recipe.color,     recipe.occlusion,
          recipe.normal,    recipe.normal < 0 ? recipe.height : -1,
          recipe.roughness, recipe.metal_roughness};
}

// Combines the images of a recipe, on a square that holds the largest.
class Mixer {
 public:
  Mixer(const Recipe& recipe, std::span<const Pixels> images)
      : recipe_(recipe), images_(images) {
    for (const int image : ImagesOf(recipe)) {
      if (image >= 0)
        side_ = std::max(side_, images[image].side(kMaxAssetTextureSize));
    }
  }

  TexturePtr Make() const {
    if (recipe_.kind == Texture::Kind::kData) return Finish(Relief());
    Pixels color = images_[recipe_.color];
    color.srgb = true;
    if (recipe_.occlusion < 0) return Finish(color);
    std::vector<Vec4f> texels = Resample(color, side_, recipe_.sampler);
    Mix(recipe_.occlusion, texels,
        [](Vec4f& to, Vec4f from) { to *= Vec4f(Vec3f(from.r), 1); });
    return Finish(texels);
  }

 private:
  template <typename Combine>
  void Mix(int image, std::vector<Vec4f>& texels, Combine combine) const {
    if (image < 0) return;
    const auto source = Resample(images_[image], side_, recipe_.sampler);
    for (size_t i = 0; i < texels.size(); ++i) combine(texels[i], source[i]);
  }

  static void SetNormal(Vec4f& texel, const Vec3f& direction) {
    const Vec3f unit = direction / std::max(glm::length(direction), 1e-6F);
    texel.r = 0.5F + 0.5F * unit.x;
    texel.g = 0.5F + 0.5F * unit.y;
  }

  void Emboss(std::vector<Vec4f>& texels) const {
    const auto heights = Resample(images_[recipe_.height], side_, {});
    const auto at = [&](int x, int y) {
      return heights[(y & (side_ - 1)) * side_ + (x & (side_ - 1))].r;
    };
    const float gain = kBumpDepth * static_cast<float>(side_) / 2;
    for (int y = 0; y < side_; ++y) {
      for (int x = 0; x < side_; ++x) {
        SetNormal(texels[y * side_ + x],
                  {gain * (at(x - 1, y) - at(x + 1, y)),
                   gain * (at(x, y - 1) - at(x, y + 1)), 1});
      }
    }
  }

  std::vector<Vec4f> Relief() const {
    std::vector<Vec4f> texels(static_cast<size_t>(side_) * side_,
                              Vec4f(0.5F, 0.5F, 1, 1));
    // v runs down the image.
    const Vec3f scale(recipe_.normal_scale, -recipe_.normal_scale, 1);
    Mix(recipe_.normal, texels, [&](Vec4f& to, Vec4f from) {
      SetNormal(to, (2.0F * Vec3f(from) - 1.0F) * scale);
    });
    if (recipe_.normal < 0 && recipe_.height >= 0) Emboss(texels);
    Mix(recipe_.roughness, texels,
        [](Vec4f& to, Vec4f from) { to.b = from.r; });
    Mix(recipe_.metal_roughness, texels, [](Vec4f& to, Vec4f from) {
      to.b = from.g;
      to.a = from.b;
    });
    return texels;
  }

  TexturePtr Finish(const Pixels& pixels) const {
    return Texture::FromPixels({&pixels, 1},
                               {.kind = recipe_.kind,
                                .sampler = recipe_.sampler,
                                .alpha_cutoff = recipe_.alpha_cutoff,
                                .opaque = recipe_.kind == Texture::Kind::kColor,
                                .max_size = kMaxAssetTextureSize});
  }
  TexturePtr Finish(const std::vector<Vec4f>& texels) const {
    return Finish(Pixels{.width = side_,
                         .height = side_,
                         .is_float = true,
                         .data = texels.data()});
  }

  const Recipe& recipe_;
  std::span<const Pixels> images_;
  int side_ = 1;
};

}  // namespace

int TextureMaker::AddImage(FileBytes file) {
  const size_t hash = std::hash<std::string>()(file.bytes);
  for (auto [same, end] = images_by_hash_.equal_range(hash); same != end;
       ++same) {
    if (images_[same->second].bytes == file.bytes) return same->second;
  }
  const int index = static_cast<int>(images_.size());
  images_.push_back(std::move(file));
  images_by_hash_.emplace(hash, index);
  return index;
}

void TextureMaker::Request(const Recipe& recipe, TexturePtr& target) {
  if (std::ranges::max(ImagesOf(recipe)) < 0) return;
  const auto found = std::ranges::find(jobs_, recipe, &Job::recipe);
  Job& job = found != jobs_.end() ? *found : jobs_.emplace_back(Job{recipe});
  job.targets.push_back(&target);
}

void TextureMaker::Request(Gltf& gltf) {
  std::vector<int> numbers;
  numbers.reserve(gltf.images.size());
  for (FileBytes& image : gltf.images)
    numbers.push_back(AddImage(std::move(image)));
  gltf.images.clear();
  const auto number = [&](int image) {
    return image < 0 ? -1 : numbers[image];
  };
  for (Gltf::Surface& surface : gltf.surfaces) {
    Material& material = surface.material;
    Request({.kind = material.cutout ? Texture::Kind::kCutout
                                     : Texture::Kind::kColor,
             .sampler = surface.sampler,
             .color = number(surface.color_image),
             .alpha_cutoff = surface.alpha_cutoff},
            material.albedo);
    Request({.kind = Texture::Kind::kData,
             .sampler = surface.sampler,
             .normal = number(surface.normal_image),
             .normal_scale = surface.normal_scale,
             .metal_roughness = number(surface.metal_roughness_image)},
            material.relief);
  }
}

absl::Status TextureMaker::Run() && {
  std::vector<bool> used(images_.size());
  for (const Job& job : jobs_) {
    for (const int image : ImagesOf(job.recipe)) {
      if (image >= 0) used[image] = true;
    }
  }
  std::vector<absl::StatusOr<DecodedImage<uint8_t>>> decoded(
      images_.size(), DecodedImage<uint8_t>());
  ParallelFor(static_cast<int>(images_.size()), [&](int i) {
    if (used[i]) decoded[i] = DecodeImage(images_[i]);
    images_[i] = {};
  });
  std::vector<Pixels> pixels;
  for (const auto& image : decoded) {
    RETURN_IF_ERROR(image.status());
    pixels.push_back({.width = image->width,
                      .height = image->height,
                      .data = image->channels.get()});
  }
  ParallelFor(static_cast<int>(jobs_.size()), [&](int i) {
    const auto texture = Mixer(jobs_[i].recipe, pixels).Make();
    for (auto* target : jobs_[i].targets) *target = texture;
  });
  return absl::OkStatus();
}

}  // namespace roadlens::render

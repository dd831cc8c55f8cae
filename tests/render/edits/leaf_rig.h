#ifndef ROADLENS_TESTS_RENDER_EDITS_LEAF_RIG_H_
#define ROADLENS_TESTS_RENDER_EDITS_LEAF_RIG_H_

// A green square 4 m across hangs 6 m above grey ground, and a camera looks
// straight down from 20 m. The sun, at 45 degrees, throws the square's shadow
// 6 m toward -x. Its uv runs from 0 to 1 along x and y.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "render/edits/override_cache.h"
#include "render/scene/mesh_builder.h"
#include "render/sensor/capture.h"
#include "tests/render/studio/studio.h"

namespace roadlens::render {

inline constexpr uint32_t kLeafId = kFirstSceneryId + 1;
inline constexpr int kSidePx =
    200;  // With 90 degrees, the focal length is 100.

struct Picture {
  static constexpr size_t kPixels = size_t{kSidePx} * kSidePx;
  std::vector<uint8_t> rgb = std::vector<uint8_t>(3 * kPixels);
  std::vector<uint8_t> tags = std::vector<uint8_t>(kPixels);
  std::vector<float> depth_m = std::vector<float>(kPixels);
  std::vector<uint32_t> instances = std::vector<uint32_t>(kPixels);
  int box_pixels = 0;

  // The image's top is +x and its right is +y.
  static int PixelOf(double x_m, double y_m, double z_m) {
    const double px_per_m = 100 / (20 - z_m);
    return static_cast<int>(100 - x_m * px_per_m) * kSidePx +
           static_cast<int>(100 + y_m * px_per_m);
  }
  Vec3 Color(int pixel) const {
    return {rgb[3 * pixel], rgb[3 * pixel + 1], rgb[3 * pixel + 2]};
  }
};

// Its own texture covers u < 0.5 with an alpha of 0.6. It faces down.
inline std::shared_ptr<const Scene> LeafScene() {
  const MaterialPtr leaf = Share(
      {.name = "leaf",
       .tag = Tag::kVegetation,
       .base_color = {0.02F, 0.5F, 0.02F},
       .albedo = Texture::Generate(
           Texture::Kind::kCutout, 16,
           [](Vec2f uv) { return Vec4f(1, 1, 1, uv.x < 0.5F ? 0.6F : 0); }),
       .cutout = true,
       .double_sided = true});
  const auto corner = [](float u, float v) {
    return Vertex{{4 * u - 2, 4 * v - 2, 6}, {0, 0, -1}, {u, v}};
  };
  MeshBuilder builder;
  builder.AddQuad(leaf, corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 1));
  auto model = std::make_shared<Model>();
  model->levels.push_back({std::move(builder).Build()});
  SceneParts parts{.models = {model}};
  parts.instances.push_back({.model = model.get(), .object_id = kLeafId});
  parts.objects.push_back({.id = kLeafId,
                           .tag = Tag::kVegetation,
                           .box_pose = {.position_m = {0, 0, 6}},
                           .box_extent_m = {2, 2, 0.1F}});
  AddGround(parts, Share({.name = "ground",
                          .tag = Tag::kRoad,
                          .base_color = Vec3f(0.3F),
                          .roughness = 1}));
  return std::make_shared<Scene>(std::move(parts));
}

inline OverrideCache CacheFor(const Scene& scene) {
  std::vector<MaterialPtr> materials;
  CollectMaterials(scene, materials);
  return OverrideCache(materials);
}

inline Picture Shoot(const Stage& stage, std::shared_ptr<const Overrides> table,
                     double height_m = 20) {
  Snapshot snapshot{.overrides = std::move(table)};
  snapshot.weather.sun_altitude_deg = 45;
  snapshot.weather.sun_azimuth_deg = 0;
  const Pose pose = ToPose({.location_m = {0, 0, height_m}, .pitch_deg = -90});
  const Camera camera{.pose = pose,
                      .previous_pose = pose,
                      .lens = CenteredLens(kSidePx, kSidePx, 90)};
  Picture picture;
  const ShotInfo info = Frame(stage, snapshot)
                            .Render(camera, {.rgb = picture.rgb,
                                             .tags = picture.tags,
                                             .depth_m = picture.depth_m,
                                             .instances = picture.instances,
                                             .boxes = true});
  if (!info.boxes.empty()) picture.box_pixels = info.boxes[0].visible_pixels;
  return picture;
}

// '#' for each quarter of the square that is there and '.' for each that is
// not: low u then high u at low v, and the same at high v. Fails unless every
// output and the shadow tell the same.
inline std::string Quarters(const Picture& picture) {
  std::string pattern;
  const double sunlit = picture.Color(Picture::PixelOf(-6, 5, 0)).r;
  for (const Vec2& at_m :
       {Vec2(-1, -1), Vec2(1, -1), Vec2(-1, 1), Vec2(1, 1)}) {
    SCOPED_TRACE(pattern.size());
    const int pixel = Picture::PixelOf(at_m.x, at_m.y, 6);
    const bool there = picture.instances[pixel] == kLeafId;
    pattern += there ? '#' : '.';
    EXPECT_NEAR(picture.depth_m[pixel], there ? 14 : 20, 1e-3);
    EXPECT_EQ(static_cast<Tag>(picture.tags[pixel]),
              there ? Tag::kVegetation : Tag::kRoad);
    EXPECT_EQ(picture.Color(pixel).g > picture.Color(pixel).r + 30, there);
    const double ground =
        picture.Color(Picture::PixelOf(at_m.x - 6, at_m.y, 0)).r;
    EXPECT_EQ(ground < 0.75 * sunlit, there);
  }
  // A quarter is 14.3 pixels across, so it holds 14 x 14 pixel centres.
  EXPECT_EQ(picture.box_pixels, 196 * std::ranges::count(pattern, '#'));
  return pattern;
}

}  // namespace roadlens::render

#endif  // ROADLENS_TESTS_RENDER_EDITS_LEAF_RIG_H_

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <utility>

#include "core/random.h"
#include "tests/render/edits/leaf_rig.h"

namespace roadlens::render {
namespace {

constexpr Sampler kNearest{.nearest = true};

// `levels` hold squares, the first `side` across.
template <typename Value>
TextureEdit Upload(TextureRole role, int side, int channels,
                   std::vector<std::vector<Value>> levels,
                   const Sampler& sampler = kNearest) {
  const auto kept = std::make_shared<decltype(levels)>(std::move(levels));
  TextureEdit edit{"leaf", role, {}, sampler, kept};
  for (const std::vector<Value>& level : *kept) {
    edit.levels.push_back(
        {side, side, channels, sizeof(Value) > 1, false, level.data()});
    side /= 2;
  }
  return edit;
}

// A grey albedo with one alpha for each quarter.
TextureEdit Alphas(const std::array<uint8_t, 4>& a,
                   const Sampler& sampler = kNearest, uint8_t grey = 255) {
  return Upload<uint8_t>(kAlbedo, 2, 2,
                         {{grey, a[0], grey, a[1], grey, a[2], grey, a[3]}},
                         sampler);
}

class EditsTest : public testing::Test {
 protected:
  void Apply(const Edits& edits) {
    const absl::Status status = cache_.Apply(edits);
    ASSERT_TRUE(status.ok()) << status;
  }
  // The stage is warm from earlier pictures, which must make no difference.
  Picture Look() {
    Picture picture = Shoot(stage_, cache_.table());
    EXPECT_TRUE(picture.rgb == Shoot(Stage(scene_), cache_.table()).rgb);
    return picture;
  }
  std::string After(const TextureEdit& edit) {
    Apply({.textures = {edit}});
    return Quarters(Look());
  }
  std::string After(MaterialEdit edit) {
    edit.name = "leaf";
    Apply({.materials = {edit}});
    return Quarters(Look());
  }
  void SetUp() override { ASSERT_EQ(Quarters(Look()), "#.#."); }

  const std::shared_ptr<const Scene> scene_ = LeafScene();
  const Stage stage_{scene_};
  OverrideCache cache_ = CacheFor(*scene_);
};

TEST_F(EditsTest, ByteAlphaShowsInEveryOutputAndRefreshesItsSlot) {
  EXPECT_EQ(After(Alphas({128, 127, 0, 255})), "#..#");
  EXPECT_EQ(After(Alphas({127, 128, 0, 255})), ".#.#");
  EXPECT_EQ(cache_.stats().mask_rebuilds, 2);
  EXPECT_EQ(cache_.stats().masks, 1);
  EXPECT_EQ(cache_.stats().overrides, 1);
  EXPECT_EQ(After(TextureEdit{"leaf"}), "#.#.");
  EXPECT_EQ(cache_.table(), nullptr);
}

TEST_F(EditsTest, FloatAlphaCountsToTheBit) {
  const float below = std::nextafter(0.5F, 0.0F);
  const auto with = [](float alpha) {
    return Upload<float>(kAlbedo, 2, 2, {{1, alpha, 1, 1, 1, 0, 1, 0}});
  };
  EXPECT_EQ(After(with(0.5F)), "##..");
  EXPECT_EQ(After(with(below)), ".#..");
}

TEST_F(EditsTest, OneMipmapAloneShowsAtItsDistance) {
  // From 14 m a pixel spans 2.2 of 64 texels, which picks level 1; from 2 m,
  // level 0.
  std::vector<std::vector<uint8_t>> levels;
  for (size_t side = 64; side >= 1; side /= 2)
    levels.emplace_back(side * side * 2, 255);
  EXPECT_EQ(After(Upload(kAlbedo, 64, 2, levels)), "####");
  std::ranges::fill(levels[1], 0);
  Apply({.textures = {Upload(kAlbedo, 64, 2, levels)}});
  EXPECT_EQ(Look().box_pixels, 0);
  EXPECT_EQ(Shoot(stage_, cache_.table(), 8).box_pixels, Picture::kPixels);
  EXPECT_EQ(cache_.stats().mask_rebuilds, 2);
}

TEST_F(EditsTest, AnAlphaMapMultipliesTheAlbedosAlpha) {
  // 0.6 x 230 / 255 is 0.54, and 0.6 x 200 / 255 is 0.47.
  Apply(
      {.textures = {Upload<uint8_t>(kAlphaMap, 2, 1, {{200, 255, 230, 255}})}});
  // Its own texture is filtered, and keeps 0.5 / 0.54 of its alpha for u from
  // 0.027 to 0.473: 12 of a quarter's 14 rows.
  EXPECT_EQ(Look().box_pixels, 12 * 14);
  EXPECT_EQ(After(Alphas({153, 0, 153, 0})), "..#.");
  EXPECT_EQ(After(Upload<uint8_t>(kAlbedo, 1, 3, {{255, 255, 255}})), "####");
  EXPECT_EQ(After(Upload<uint8_t>(kAlphaMap, 2, 1, {{0, 255, 0, 0}})), ".#..");
}

TEST_F(EditsTest, AlphaModeAndCutoffShow) {
  EXPECT_EQ(After({.cutout = false}), "####");
  EXPECT_EQ(After({.alpha_cutoff = 0.7F}), "....");
  EXPECT_EQ(After(Alphas({50, 100, 150, 200})), "...#");
  EXPECT_EQ(After({.alpha_cutoff = 0.3F}), ".###");
  EXPECT_EQ(After({.alpha_cutoff = 0.0F}), "####");
}

TEST_F(EditsTest, UvTransformMovesTheHolesWithoutANewMask) {
  EXPECT_EQ(After({.uv_transform = {{.offset = {0.5F, 0}}}}), ".#.#");
  EXPECT_EQ(After({.uv_transform = {{{0, 1}, {1, 0}}}}), "##..");
  EXPECT_EQ(cache_.stats().mask_rebuilds, 0);
}

TEST_F(EditsTest, WrapsShowInCoverageOnEverySimdTarget) {
  OnEverySimdTarget([&] {
    // u runs from 1 to 2, and v from -1 to 0.
    Apply({.materials = {
               {.name = "leaf", .uv_transform = {{.offset = {1, -1}}}}}});
    const auto with = [&](Wrap u, Wrap v) {
      return After(Alphas({0, 255, 0, 0}, {u, v, true}));
    };
    EXPECT_EQ(with(Wrap::kRepeat, Wrap::kRepeat), ".#..");
    EXPECT_EQ(with(Wrap::kMirror, Wrap::kRepeat), "#...");
    EXPECT_EQ(with(Wrap::kClamp, Wrap::kRepeat), "##..");
    EXPECT_EQ(with(Wrap::kRepeat, Wrap::kMirror), "...#");
    EXPECT_EQ(with(Wrap::kRepeat, Wrap::kClamp), ".#.#");
  });
}

TEST_F(EditsTest, SamplersShowInColour) {
  Apply({.materials = {{.name = "leaf",
                        .base_color = Vec3(0.5),
                        .uv_transform = {{.offset = {1, 0}}}}}});
  const auto redness = [&](const Sampler& sampler, double x_m) {
    // Red at low u, and blue at high u.
    Apply({.textures = {Upload<uint8_t>(
               kAlbedo, 2, 3, {{255, 0, 0, 0, 0, 255, 255, 0, 0, 0, 0, 255}},
               sampler)}});
    const Vec3 color = Look().Color(Picture::PixelOf(x_m, 0, 6));
    return color.r - color.b;
  };
  EXPECT_GT(redness({}, -1), 100);
  EXPECT_LT(redness({Wrap::kMirror}, -1), -100);
  EXPECT_GT(redness({Wrap::kMirror}, 1), 100);
  EXPECT_LT(redness({Wrap::kClamp}, -1), -100);
  EXPECT_LT(redness({Wrap::kClamp}, 1), -100);
  EXPECT_NEAR(redness(kNearest, -0.3), redness(kNearest, -1), 10);
  EXPECT_LT(redness({}, -0.3), redness({}, -1) - 30);
}

TEST_F(EditsTest, ALinearFilterPutsTheOutlineBetweenTexels) {
  Apply({.materials = {{.name = "leaf", .alpha_cutoff = 0.75F}}});
  EXPECT_EQ(After(Alphas({255, 0, 255, 0})), "#.#.");
  // Alpha is now 0.75 or more for u from 1/8 to 3/8: 7 rows of 28 pixels.
  Apply({.textures = {Alphas({255, 0, 255, 0}, {})}});
  EXPECT_NEAR(Look().box_pixels, 7 * 28, 28);
}

TEST_F(EditsTest, ColourSpaceShowsInColourAndInAnAlphaMap) {
  TextureEdit albedo = Upload<uint8_t>(kAlbedo, 1, 1, {{180}});
  const int middle = Picture::PixelOf(0, 0, 6);
  Apply({.textures = {albedo}});
  const double linear = Look().Color(middle).g;
  albedo.levels[0].srgb = true;  // 0.71 becomes 0.46.
  Apply({.textures = {albedo}});
  EXPECT_LT(Look().Color(middle).g, linear - 10);

  TextureEdit map = Upload<uint8_t>(kAlphaMap, 2, 1, {{180, 255, 0, 0}});
  EXPECT_EQ(After(map), "##..");
  map.levels[0].srgb = true;
  EXPECT_EQ(After(map), ".#..");
}

TEST_F(EditsTest, ClippingCutsAlongPlanesOfTheWorld) {
  const ClipPlane high_y{{0, 2, 0}, 0};
  EXPECT_EQ(After({.clip_planes = {high_y}}), "..#.");
  // x + z is 6 or more where x is positive.
  EXPECT_EQ(After({.cutout = false, .clip_planes = {high_y, {{1, 0, 1}, -6}}}),
            "...#");
  EXPECT_EQ(After({.clip_planes = {{{0, 0, -1}, 5.9}}}), "....");
}

TEST_F(EditsTest, SidednessAndVisibilityShow) {
  EXPECT_EQ(After({.double_sided = false}), "....");
  EXPECT_EQ(After({.double_sided = true}), "#.#.");
  EXPECT_EQ(After({.visible = false}), "....");
  EXPECT_EQ(After({.visible = true}), "#.#.");
}

TEST_F(EditsTest, TagAndShadowCastingShow) {
  Apply({.materials = {
             {.name = "leaf", .casts_shadow = false, .tag = Tag::kFence}}});
  const Picture picture = Look();
  EXPECT_EQ(static_cast<Tag>(picture.tags[Picture::PixelOf(-1, 1, 6)]),
            Tag::kFence);
  EXPECT_NEAR(picture.Color(Picture::PixelOf(-7, 1, 0)).r,
              picture.Color(Picture::PixelOf(-7, 4, 0)).r, 8);
}

TEST_F(EditsTest, ColourAloneRebuildsNoMaskAndKeepsTheShadowPages) {
  After(Alphas({255, 0, 0, 255}));
  const uint64_t stamp = cache_.table()->shadow_stamp;
  const Picture before = Look();
  EXPECT_EQ(After(Alphas({255, 0, 0, 255}, kNearest, 150)), "#..#");
  EXPECT_TRUE(Look().rgb != before.rgb);
  EXPECT_EQ(After({.base_color = Vec3(0, 0.9, 0), .roughness = 1.0F}), "#..#");
  EXPECT_EQ(cache_.stats().mask_rebuilds, 1);
  EXPECT_EQ(cache_.stats().mask_hits, 2);
  EXPECT_EQ(cache_.table()->shadow_stamp, stamp);
}

TEST_F(EditsTest, TheSameEditAgainKeepsTheTable) {
  After(Alphas({255, 0, 0, 255}));
  const auto table = cache_.table();
  After(Alphas({255, 0, 0, 255}));
  EXPECT_EQ(cache_.table(), table);
  EXPECT_EQ(cache_.stats().version, 1);
}

TEST_F(EditsTest, PinnedTablesAndOtherWorldsOnTheStageAreUntouched) {
  const Picture unedited = Look();
  OverrideCache other = CacheFor(*scene_);
  ASSERT_TRUE(other.Apply({.textures = {Alphas({0, 0, 0, 255})}}).ok());
  After(Alphas({255, 255, 0, 0}));
  const auto pinned = cache_.table();
  EXPECT_EQ(After(Alphas({0, 255, 255, 0})), ".##.");
  EXPECT_EQ(Quarters(Shoot(stage_, pinned)), "##..");
  EXPECT_EQ(Quarters(Shoot(stage_, other.table())), "...#");
  EXPECT_TRUE(Shoot(stage_, nullptr).rgb == unedited.rgb);
}

TEST_F(EditsTest, AThousandAlternatingEditsLeaveTheCacheTheSameSize) {
  const TextureEdit edits[] = {Alphas({255, 0, 0, 0}), Alphas({0, 0, 0, 255})};
  Apply({.textures = {edits[1]}});
  const OverrideStats first = cache_.stats();
  const std::weak_ptr<const Overrides> first_table = cache_.table();
  for (int i = 0; i < 1000; ++i) Apply({.textures = {edits[i % 2]}});
  EXPECT_EQ(cache_.stats().mask_rebuilds, 1001);
  EXPECT_EQ(cache_.stats().masks, 1);
  EXPECT_EQ(cache_.stats().overrides, 1);
  EXPECT_EQ(cache_.stats().bytes_held, first.bytes_held);
  EXPECT_TRUE(first_table.expired());
  EXPECT_EQ(edits[0].owner.use_count(), 1);
  EXPECT_EQ(Quarters(Look()), "...#");
}

TEST_F(EditsTest, ARefusedCallChangesNothing) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const MaterialEdit hide{.name = "leaf", .visible = false};
  const Edits refused[] = {
      {.textures = {Upload<float>(kAlbedo, 1, 1, {{nan}})},
       .materials = {hide}},
      {.materials = {hide, {.name = "twig"}}},
      {.materials = {hide, {.name = "ground", .roughness = nan}}},
      {.materials = {hide, {.name = "ground", .clip_planes = {{}}}}}};
  for (const Edits& edits : refused)
    EXPECT_TRUE(absl::IsInvalidArgument(cache_.Apply(edits)));
  EXPECT_EQ(cache_.stats().version, 0);
  EXPECT_EQ(Quarters(Look()), "#.#.");
}

TEST(CoverageMaskTest, RandomImagesOfAnySizeKeepEachTexelsVerdict) {
  Random random(1);
  for (int round = 0; round < 60; ++round) {
    const int width = 1 + random.Below(40);
    const int height = 1 + random.Below(40);
    std::vector<uint8_t> alphas(static_cast<size_t>(width) * height);
    for (uint8_t& alpha : alphas) alpha = random.Below(256);
    const Pixels image{width, height, 1, false, false, alphas.data()};
    const AlphaSource source{{&image, 1}, 0, kNearest};
    const CoverageMask mask = CoverageMask::Bake({&source, 1}, 0.5F);
    for (int i = 0; i < 100; ++i) {
      const int x = random.Below(mask.size());
      const int y = random.Below(mask.size());
      const Vec2f uv = (Vec2f(x, y) + 0.5F) / static_cast<float>(mask.size());
      const glm::ivec2 at(uv * Vec2f(width, height));
      ASSERT_EQ(mask.Covers(uv, 0), alphas[at.y * width + at.x] >= 128);
    }
  }
}

TEST(CoverageMaskTest, MadeMipmapsKeepTheShareCovered) {
  Random random(2);
  std::vector<uint8_t> alphas(size_t{256} * 256);
  for (uint8_t& alpha : alphas) alpha = random.Chance(0.2) ? 255 : 0;
  const Pixels image{256, 256, 1, false, false, alphas.data()};
  const AlphaSource source{{&image, 1}, 0};
  const CoverageMask mask = CoverageMask::Bake({&source, 1}, 0.5F);
  ASSERT_EQ(mask.size(mask.coarsest_level()), 8);
  for (int level = 0; level <= mask.coarsest_level(); ++level) {
    double covered = 0;
    for (int i = 0; i < 256 * 256; ++i)
      covered += mask.Covers(Vec2f(i % 256, i >> 8) / 256.0F, level);
    EXPECT_NEAR(covered / (256 * 256), 0.2, 0.02) << level;
  }
}

}  // namespace
}  // namespace roadlens::render

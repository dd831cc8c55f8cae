#include "render/sensor/encode.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <stb/stb_image.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/random.h"
#include "core/tag.h"

namespace roadlens::render {
namespace {

using Bytes = std::vector<uint8_t>;

Bytes ToBytes(const absl::StatusOr<std::string>& encoded) {
  return {encoded.value().begin(), encoded.value().end()};
}

Bytes Decode(const absl::StatusOr<std::string>& encoded) {
  const Bytes file = ToBytes(encoded);
  int width = 0, height = 0, channels = 0;
  uint8_t* data =
      stbi_load_from_memory(file.data(), static_cast<int>(file.size()), &width,
                            &height, &channels, 0);
  Bytes pixels(data, data + width * height * channels);
  stbi_image_free(data);
  return pixels;
}

// Runs each test on every instruction set that this processor has.
class EncodeTest : public testing::TestWithParam<int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};
INSTANTIATE_TEST_SUITE_P(Targets, EncodeTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) {
                           return std::string(hwy::TargetName(info.param));
                         });

TEST_P(EncodeTest, RgbOfAnyLengthSurvivesEveryLosslessFormat) {
  Random random(1);
  for (int width = 1; width < 20; ++width) {
    Bytes rgb, bgra, rgba;
    for (int i = 0; i < width * 3; ++i) {
      const uint8_t r = random.Bits(), g = random.Bits(), b = random.Bits();
      rgb.insert(rgb.end(), {r, g, b});
      bgra.insert(bgra.end(), {b, g, r, 255});
      rgba.insert(rgba.end(), {r, g, b, 255});
    }
    const Encoding png{width, 3, Compression::kPng};
    EXPECT_EQ(ToBytes(EncodeRgb(rgb, RgbLayout::kRgb, {width, 3})), rgb);
    EXPECT_EQ(ToBytes(EncodeRgb(rgb, RgbLayout::kCarlaBgra, {width, 3})), bgra);
    EXPECT_EQ(Decode(EncodeRgb(rgb, RgbLayout::kRgb, png)), rgb);
    EXPECT_EQ(Decode(EncodeRgb(rgb, RgbLayout::kCarlaBgra, png)), rgba);
  }
}

TEST_P(EncodeTest, TagsTakeCarlasLayouts) {
  const Bytes tags = {1, 14, 29};
  EXPECT_EQ(
      Decode(EncodeTags(tags, TagLayout::kIds, {3, 1, Compression::kPng})),
      tags);
  EXPECT_EQ(ToBytes(EncodeTags(tags, TagLayout::kCarlaBgra, {3, 1})),
            (Bytes{0, 0, 1, 255, 0, 0, 14, 255, 0, 0, 29, 255}));
  EXPECT_EQ(ToBytes(EncodeTags(tags, TagLayout::kCityScapes, {3, 1})),
            (Bytes{128, 64, 128, 0, 0, 142, 180, 130, 70}));
}

TEST_P(EncodeTest, DepthFollowsCarlasFormulas) {
  Random random(2);
  std::vector<float> depth_m = {0, 1000, 2000};
  while (depth_m.size() < 1003)
    depth_m.push_back(std::pow(10, random.Uniform(-1, 3)));
  const Bytes packed =
      ToBytes(EncodeDepth(depth_m, DepthLayout::kCarlaBgra, {1003, 1}));
  const Bytes gray =
      ToBytes(EncodeDepth(depth_m, DepthLayout::kLogGray, {1003, 1}));
  for (size_t i = 0; i < depth_m.size(); ++i) {
    const double share = std::min(depth_m[i] / 1000.0, 1.0);
    const uint8_t* bgra = &packed[4 * i];
    ASSERT_NEAR(bgra[2] + 256 * bgra[1] + 65536 * bgra[0], share * 16777215,
                0.500001);
    ASSERT_NEAR(gray[i], 255 * std::max(1 + std::log(share) / 5.70378, 0.0),
                0.501);
  }
}

TEST_P(EncodeTest, InstancePackingHoldsSixteenBitsAndRefusesMore) {
  std::vector<uint32_t> ids = {0x1234, 0xFFFF, kFirstSceneryId + 5};
  const Bytes tags = {14, 12, 7};
  EXPECT_EQ(
      ToBytes(EncodeInstances(ids, tags, InstanceLayout::kCarlaBgra, {3, 1})),
      (Bytes{0x12, 0x34, 14, 255, 255, 255, 12, 255, 0, 0, 7, 255}));
  ids[1] = 65536;
  const absl::Status status =
      EncodeInstances(ids, tags, InstanceLayout::kCarlaBgra, {3, 1}).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  EXPECT_NE(status.ToString().find("65536"), std::string::npos);
}

TEST(CompressionTest, JpegKeepsASmoothPicture) {
  Bytes rgb;
  for (int i = 0; i < 33 * 17; ++i) {
    rgb.insert(rgb.end(), {static_cast<uint8_t>(i % 33 * 2), 200,
                           static_cast<uint8_t>(i / 33)});
  }
  const Bytes decoded =
      Decode(EncodeRgb(rgb, RgbLayout::kRgb, {33, 17, Compression::kJpeg}));
  ASSERT_EQ(decoded.size(), rgb.size());
  for (size_t i = 0; i < rgb.size(); ++i) ASSERT_NEAR(decoded[i], rgb[i], 5);
  EXPECT_TRUE(absl::IsInvalidArgument(
      EncodeRgb(rgb, RgbLayout::kRgb, {33, 17, Compression::kJpeg, 0})
          .status()));
}

TEST(CompressionTest, GroundTruthIsNeverLossy) {
  const Encoding jpeg{1, 1, Compression::kJpeg};
  const Encoding png{1, 1, Compression::kPng};
  const uint8_t tag[] = {1};
  const float depth_m[] = {1};
  const uint32_t id[] = {1};
  for (const auto& encoded :
       {EncodeTags(tag, TagLayout::kCityScapes, jpeg),
        EncodeDepth(depth_m, DepthLayout::kLogGray, jpeg),
        EncodeDepth(depth_m, DepthLayout::kMetres, png),
        EncodeInstances(id, tag, InstanceLayout::kIds, png)}) {
    EXPECT_TRUE(absl::IsInvalidArgument(encoded.status()));
  }
}

}  // namespace
}  // namespace roadlens::render

// Checks labels and depth against other renderers and against geometry.

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "render/sensor/capture.h"
#include "render/town/town.h"
#include "tests/bench/peers/embree_peer.h"
#include "tests/bench/peers/llvmpipe_peer.h"
#include "tests/bench/scene/drive.h"

namespace roadlens::bench {
namespace {

Labels RenderLabels(const render::Stage& stage, const Snapshot& snapshot,
                    const render::Camera& camera) {
  const size_t pixels = camera.lens->width() * camera.lens->height();
  Labels labels{std::vector<float>(pixels), std::vector<uint8_t>(pixels)};
  render::Frame(stage, snapshot)
      .Render(camera, {.tags = labels.tags, .depth_m = labels.depth_m});
  return labels;
}

// The peers' view comes from CARLA's definitions, not from our lens.
render::View CarlaView(const Pose& pose) {
  return {.world_to_view = WorldToOptical(pose),
          .eye_m = pose.position_m,
          .pinhole = {800, 600, 400, 400, 400, 300},
          .detail_px = 400};
}

class PeerTest : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Towns, PeerTest,
                         testing::Values("Demo", "Town01", "Town02", "Town03",
                                         "Town04", "Town10HD"),
                         [](const auto& info) { return info.param; });

TEST_P(PeerTest, TagsAndDepthAgreeWithEmbreeAndLlvmpipe) {
  const auto map = LoadTown(GetParam());
  if (!map) GTEST_SKIP() << kSharedTowns << " is absent";
  const render::Stage stage(render::BuildTown(*map, {}).value());
  const std::vector<Snapshot> ticks =
      RecordDrive(*map, {.ticks = 9, .step_s = 1});
  const Transform turns[] = {
      {}, {{0, 0, 0.5}, -9, 140, 17}, {{-5, 0, 30}, -35, 20, 0}};
  LlvmpipePeer llvmpipe(800, 600, /*threads=*/1);
  std::set<uint8_t> seen;
  for (size_t i = 0; i < std::size(turns); ++i) {
    const Snapshot& tick = ticks[4 * i];
    render::Camera camera = Mounted(MakeCamera(), tick);
    camera.pose = camera.pose * ToPose(turns[i]);
    const Labels ours = RenderLabels(stage, tick, camera);
    seen.insert(ours.tags.begin(), ours.tags.end());

    const Soup soup = MakeSoup(stage.town(), tick, CarlaView(camera.pose));
    EmbreePeer embree(soup, EmbreePeer::Aim::kOracle);
    embree.Draw();
    const double agreement = Agreement(ours, embree.Read());
    EXPECT_GE(agreement, 0.999) << "view " << i;
    RecordProperty("embree_" + std::to_string(i), std::to_string(agreement));

    llvmpipe.Upload(soup);
    llvmpipe.DrawVisibility();
    EXPECT_GE(Agreement(ours, llvmpipe.ReadLabels()), 0.999) << "view " << i;
  }
  for (const Tag tag : {Tag::kRoad, Tag::kVegetation, Tag::kCar, Tag::kSky}) {
    EXPECT_TRUE(seen.contains(static_cast<uint8_t>(tag)))
        << static_cast<int>(tag);
  }
}

TEST(GeometryTest, DepthOfAFlatRoadIsRightToAMillimetre) {
  // The demo town's Market Street runs along the x axis, at height 0.
  const auto map = LoadTown("Demo");
  const render::Stage stage(render::BuildTown(*map, {}).value());
  constexpr double kHeightM = 1.7, kPitchDeg = -8, kRollDeg = 12;
  render::Camera camera = MakeCamera();
  camera.pose = ToPose({{-80, 1, kHeightM}, kPitchDeg, 0, kRollDeg});
  const Labels labels = RenderLabels(stage, {}, camera);

  const double pitch = DegToRad(kPitchDeg), roll = DegToRad(kRollDeg);
  double farthest_m = 0;
  for (int y = 0; y < 600; ++y) {
    for (int x = 0; x < 800; ++x) {
      if (labels.tags[y * 800 + x] != static_cast<int>(Tag::kRoad)) continue;
      const double right = (x + 0.5 - 400) / 400, down = (y + 0.5 - 300) / 400;
      const double fall =
          std::cos(pitch) * (right * std::sin(roll) + down * std::cos(roll)) -
          std::sin(pitch);
      const double depth_m = kHeightM / fall;
      if (depth_m < 0 || depth_m > 21) continue;
      ASSERT_NEAR(labels.depth_m[y * 800 + x], depth_m, 1e-3) << x << ", " << y;
      farthest_m = std::max(farthest_m, depth_m);
    }
  }
  EXPECT_GT(farthest_m, 20);
}

}  // namespace
}  // namespace roadlens::bench

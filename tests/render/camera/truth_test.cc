#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cmath>
#include <map>
#include <set>

#include "core/parallel.h"

#include "render/actors/actors.h"
#include "render/raster/visibility.h"
#include "render/sensor/capture.h"
#include "render/town/town.h"
#include "tests/bench/scene/drive.h"
#include "tests/render/camera/setups.h"
#include "tests/render/studio/studio.h"

namespace roadlens::render {
namespace {

constexpr int kWidth = 203;
constexpr int kHeight = 150;
constexpr size_t kPixels = size_t{kWidth} * kHeight;

Camera CameraAt(const Transform& transform,
                const std::string& attributes = "") {
  Camera camera = Configure("image_size_x=203 image_size_y=150 " + attributes)
                      .value()
                      .camera;
  camera.pose = camera.previous_pose = ToPose(transform);
  return camera;
}

// Every output but RGB.
struct Truth {
  Truth(const Stage& stage, const Snapshot& snapshot, const Camera& camera)
      : info(Frame(stage, snapshot)
                 .Render(camera, {.tags = tags,
                                  .depth_m = depth_m,
                                  .instances = ids,
                                  .valid = valid,
                                  .normals = {&normals[0].x, 3 * kPixels},
                                  .flow_px = {&flow_px[0].x, 2 * kPixels},
                                  .flow_valid = flow_valid,
                                  .boxes = true})) {}

  std::vector<uint8_t> tags = std::vector<uint8_t>(kPixels), valid = tags,
                       flow_valid = tags;
  std::vector<float> depth_m = std::vector<float>(kPixels);
  std::vector<uint32_t> ids = std::vector<uint32_t>(kPixels);
  std::vector<Vec3f> normals = std::vector<Vec3f>(kPixels);
  std::vector<Vec2f> flow_px = std::vector<Vec2f>(kPixels);
  ShotInfo info;
};

Vec2 CenterOf(size_t pixel) {
  return Vec2(pixel % kWidth, pixel / kWidth) + 0.5;
}

Stage StageOf(SceneParts parts) {
  return Stage(std::make_shared<Scene>(std::move(parts)));
}

SceneParts Road() {
  SceneParts parts;
  AddGround(parts, Matte(0.2F, Tag::kRoad));
  return parts;
}

SceneObject& AddObject(SceneParts& parts, uint32_t id, const Vec3& center_m,
                       const Vec3& extent_m) {
  AddBox(parts, Matte(0.5F), center_m, extent_m);
  parts.instances.back().object_id = id;
  return parts.objects.emplace_back(
      SceneObject{.id = id,
                  .box_pose = {.position_m = center_m},
                  .box_extent_m = extent_m});
}

ActorState Car(uint32_t id, const Transform& now, const Transform& before) {
  return {.id = id,
          .actor_class = ActorClass::kSedan,
          .tag = Tag::kCar,
          .pose = ToPose(now),
          .previous_pose = ToPose(before),
          .box_center_m = {0, 0, 0.75},
          .box_extent_m = {2.3, 0.95, 0.75}};
}

// The pixels that the object with `id` covers with nothing else in the world.
int PixelsAlone(const Scene& scene, uint32_t id, const Camera& camera) {
  SceneParts parts;
  for (const Instance& instance : scene.instances()) {
    if (instance.object_id == id) parts.instances.push_back(instance);
  }
  const Scene alone(std::move(parts));
  const Scene* scenes[] = {&alone};
  const Visibility seen(
      scenes, *camera.lens, camera.pose, Sampling::kCenters,
      [](const Visibility&, const Tile&, const SlotTable&) {});
  int count = 0;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) count += IsSurface(seen.ids().At(x, y));
  }
  return count;
}

void ExpectBoxesMatchInstances(const Truth& truth) {
  struct Pixels {
    glm::ivec2 low{kWidth}, high{0};
    int count = 0;
  };
  std::map<uint32_t, Pixels> expected;
  for (size_t i = 0; i < kPixels; ++i) {
    if (truth.ids[i] == 0) continue;
    Pixels& pixels = expected[truth.ids[i]];
    const glm::ivec2 at(CenterOf(i));
    pixels = {glm::min(pixels.low, at), glm::max(pixels.high, at + 1),
              pixels.count + 1};
  }
  std::set<uint32_t> unboxed;
  for (const auto& entry : expected) unboxed.insert(entry.first);
  for (const ObjectLabel& label : truth.info.scenery) {
    const bool boxed =
        (label.tag >= Tag::kPedestrian && label.tag <= Tag::kBicycle) ||
        label.tag == Tag::kTrafficLight || label.tag == Tag::kTrafficSign;
    if (!boxed) unboxed.erase(label.id);
  }
  for (const ObjectBox& box : truth.info.boxes) unboxed.erase(box.label.id);
  EXPECT_TRUE(unboxed.empty());
  for (const ObjectBox& box : truth.info.boxes) {
    const Pixels& pixels = expected[box.label.id];
    EXPECT_EQ(box.visible_pixels, pixels.count);
    EXPECT_EQ(glm::ivec2(box.visible_box.x0, box.visible_box.y0), pixels.low);
    EXPECT_EQ(glm::ivec2(box.visible_box.x1, box.visible_box.y1), pixels.high);
  }
  ASSERT_EQ(
      std::ssize(truth.info.scenery),
      std::distance(expected.lower_bound(kFirstSceneryId), expected.end()));
  for (const ObjectLabel& label : truth.info.scenery)
    EXPECT_TRUE(expected.contains(label.id));
}

TEST(BoxTest, TrafficMatchesTheInstanceImageAndEachObjectAlone) {
  const auto map = bench::LoadTown("Demo");
  const Stage stage(BuildTown(*map, {}).value());
  const std::vector<Snapshot> ticks =
      bench::RecordDrive(*map, {.ticks = 36, .step_s = 0.5});
  int partly_hidden = 0;
  double worst = 0;
  for (size_t i = 0; i < ticks.size(); ++i) {
    const Camera camera =
        bench::Mounted(CameraAt({}, kLenses[i % std::size(kLenses)]), ticks[i]);
    const Truth truth(stage, ticks[i], camera);
    ExpectBoxesMatchInstances(truth);
    const Scene actors = BuildActorScene(ticks[i]);
    for (const ObjectBox& box : truth.info.boxes) {
      const double alone =
          PixelsAlone(actors.FindObject(box.label.id) ? actors : stage.town(),
                      box.label.id, camera);
      const double expected = 1 - box.visible_pixels / alone;
      EXPECT_NEAR(box.occlusion, expected, 0.02)
          << "tick " << i << ", id " << box.label.id << ", pixels " << alone;
      worst = std::max(worst, std::abs(box.occlusion - expected));
      partly_hidden += box.occlusion > 0.1;
    }
  }
  EXPECT_GT(partly_hidden, 30);
  RecordProperty("worst_occlusion_error", std::to_string(worst));
}

TEST(BoxTest, AHalfHiddenCubeByHand) {
  SceneParts parts;
  AddObject(parts, kFirstSceneryId, {11, 0, 0}, Vec3(1));
  AddObject(parts, kFirstSceneryId + 1, {30, 1, 0},
            Vec3(0.5));  // Wholly hidden.
  AddBox(parts, Matte(0.5F), {5, -2, 0}, {0.01, 2, 2});
  const Stage stage = StageOf(std::move(parts));
  OnEverySimdTarget([&] {
    const Truth truth(stage, {}, CameraAt({}, "fx=100 cx=99.5"));
    ASSERT_EQ(truth.info.boxes.size(), 1U);
    const ObjectBox& box = truth.info.boxes[0];
    EXPECT_EQ(box.visible_pixels, 10 * 20);
    EXPECT_EQ(box.visible_box.x0, 100);
    EXPECT_EQ(box.visible_box.y1, 85);
    EXPECT_LT(glm::distance(box.full_min_px, Vec2(90, 65)), 1e-9);
    EXPECT_LT(glm::distance(box.full_max_px, Vec2(110, 85)), 1e-9);
    EXPECT_EQ(box.center_m, Vec3(0, 0, 11));
    EXPECT_EQ(box.axes, Mat3(0, 0, 1, 1, 0, 0, 0, -1, 0));
    EXPECT_EQ(box.occlusion, 0.5);
    EXPECT_EQ(box.truncation, 0);
  });
}

TEST(BoxTest, TruncationIsTheShareOutsideTheImageOrLens) {
  SceneParts parts;
  AddObject(parts, kFirstSceneryId, {11, 0, 0}, Vec3(1));
  const Stage stage = StageOf(std::move(parts));
  const auto box = [&](const Transform& at, const std::string& text) {
    return Truth(stage, {}, CameraAt(at, text)).info.boxes.at(0);
  };
  EXPECT_NEAR(box({}, "fx=100 cx=4.5").truncation, 0.25, 1e-9);
  EXPECT_EQ(box({}, "fx=100 cx=4.5").occlusion, 0);
  EXPECT_NEAR(box({}, "camera_model=equidistant cx=-0.5").truncation, 0.5,
              0.01);
  EXPECT_NEAR(
      box({.yaw_deg = 90}, "camera_model=equidistant fov=180 fov_mask=true")
          .truncation,
      0.5, 0.01);
  // Beside the camera, it reaches behind the image plane.
  EXPECT_GT(box({{10.5, -1.2, 0}}, "").truncation, 0.9);
}

TEST(BoxTest, ReportsSignalsAndFog) {
  SceneParts parts;
  SceneObject& light = AddObject(parts, kFirstSceneryId, {30, 0, 0}, Vec3(1));
  light.tag = Tag::kTrafficLight;
  light.signal = 1;
  light.signal_id = "a7";
  light.signal_type = "1000001";
  const Stage stage = StageOf(std::move(parts));
  const Snapshot foggy{
      .weather = {.fog_density = 60, .fog_distance_m = 0},
      .signals = std::make_shared<std::vector<SignalState>>(
          std::vector{SignalState::kRed, SignalState::kGreen})};
  const Truth truth(stage, foggy, CameraAt({}));
  EXPECT_EQ(truth.info.scenery.at(0).signal_id, "a7");
  const ObjectBox& box = truth.info.boxes.at(0);
  EXPECT_EQ(box.label.signal_type, "1000001");
  EXPECT_EQ(box.label.signal_state, SignalState::kGreen);
  EXPECT_LT(box.fog_transmittance, 0.95);
  // Twice the path squares the transmittance.
  EXPECT_NEAR(Truth(stage, foggy, CameraAt({{-30, 0, 0}}))
                  .info.boxes.at(0)
                  .fog_transmittance,
              std::pow(box.fog_transmittance, 2), 1e-4);
  EXPECT_EQ(Truth(stage, {.weather = {.fog_density = 0}}, CameraAt({}))
                .info.boxes.at(0)
                .fog_transmittance,
            1);
}

TEST(ImagesTest, RoadHasItsHeightAndNormalThroughEveryLens) {
  const Stage stage = StageOf(Road());
  for (const std::string lens : kLenses) {
    const Camera camera =
        CameraAt({{0, 0, 2}, -20, 30, 10}, lens + " depth_mode=ray");
    const Vec3 up = WorldToOptical(camera.pose) * Vec3(0, 0, 1);
    const Truth truth(stage, {}, camera);
    int road_pixels = 0;
    for (size_t i = 0; i < kPixels; ++i) {
      const std::optional<Vec3> ray = camera.lens->Unproject(CenterOf(i));
      ASSERT_EQ(truth.valid[i], ray.has_value()) << lens;
      const bool road = truth.tags[i] == static_cast<int>(Tag::kRoad);
      ASSERT_LT(glm::distance(Vec3(truth.normals[i]), road ? up : Vec3(0)),
                1e-5)
          << lens;
      // No seam or gap: whatever looks well down is road.
      ASSERT_TRUE(road || !ray || glm::dot(*ray, up) > -0.05) << lens;
      if (!road || truth.depth_m[i] > 50) continue;
      ASSERT_NEAR(glm::dot(*ray, up) * truth.depth_m[i], -2, 0.002) << lens;
      ++road_pixels;
    }
    EXPECT_GT(road_pixels, 5000) << lens;
  }
}

TEST(ImagesTest, ColorSamplesPlaceAnEdgeWithinAPixelThroughAFisheye) {
  const Scene road(Road());
  const Scene* scenes[] = {&road};
  const Camera camera =
      CameraAt({{0, 0, 0.3}, 20, 0, 4}, "camera_model=equidistant fov=190");
  std::array<std::atomic<int>, kWidth> sky_samples{};
  const Visibility seen(
      scenes, *camera.lens, camera.pose, Sampling::kAll,
      [&](const Visibility&, const Tile& tile, const SlotTable&) {
        for (int i = 0; i < tile.rows() * tile.columns() * kBlockPixels; ++i) {
          const int block = i / kBlockPixels, at = i % kBlockPixels;
          const int x = tile.x(block) + at % kBlockWidth;
          if (x >= kWidth || tile.y(block) + at / kBlockWidth >= kHeight)
            continue;
          for (int sample = 0; sample < kMaxSamples; ++sample)
            sky_samples[x] += !IsSurface(tile.block(block)[sample].ids[at]);
        }
      });
  const Vec3 up = WorldToOptical(camera.pose) * Vec3(0, 0, 1);
  // A column's sky, counted in samples, ends at the horizon. Pixel centres
  // alone would scatter it over a pixel: an RMS of 0.29.
  double squares = 0;
  for (int x = 40; x < 160; ++x) {
    const double sky_px = sky_samples[x] / double{kMaxSamples};
    const Vec3 ray = *camera.lens->Unproject({x + 0.5, sky_px});
    squares += std::pow(glm::dot(ray, up) * camera.lens->focal_px(), 2);
  }
  EXPECT_LT(std::sqrt(squares / 120), 0.17);
}

TEST(FlowTest, CarriesPointsToTheirPreviousPixelsThroughEveryLens) {
  // At map coordinates where a float steps by half a metre.
  const Vec3 origin_m(6e5, 5e6, 0);
  SceneParts parts;
  AddGround(parts, Matte(0.2F, Tag::kRoad), origin_m);
  const Stage stage = StageOf(std::move(parts));
  ActorState prop = Car(7, {origin_m + Vec3(6, 1, 0), 0, 40},
                        {origin_m + Vec3(5.5, 0.7, 0), 2, 33});
  prop.actor_class = ActorClass::kProp;
  const Snapshot snapshot{.step_s = 0.05, .actors = {prop}};
  for (const std::string lens : kLenses) {
    Camera camera = CameraAt({origin_m + Vec3(0, 0, 1.7), -5, 3, 2},
                             lens + " depth_mode=ray");
    camera.previous_pose = ToPose({origin_m + Vec3(-0.4, 0.1, 1.65), -4, 1, 0});
    const Truth truth(stage, snapshot, camera);
    int actor_pixels = 0;
    for (size_t i = 0; i < kPixels; ++i) {
      if (truth.valid[i] == 0 || truth.tags[i] == static_cast<int>(Tag::kSky)) {
        ASSERT_EQ(truth.flow_valid[i], 0) << lens;
        continue;
      }
      if (truth.depth_m[i] == kFarM) continue;  // Depth stops there.
      const Vec3 optical_m = *camera.lens->Unproject(CenterOf(i)) *
                             static_cast<double>(truth.depth_m[i]);
      Vec3 point_m =
          camera.pose.position_m + optical_m * WorldToOptical(camera.pose);
      if (truth.ids[i] == 7)
        point_m = prop.previous_pose * (Inverse(prop.pose) * point_m);
      const auto before =
          camera.lens->Project(WorldToOptical(camera.previous_pose) *
                               (point_m - camera.previous_pose.position_m));
      ASSERT_EQ(truth.flow_valid[i], before.has_value()) << lens;
      if (!before) continue;
      Vec2 expected_px = CenterOf(i) - *before;
      if (lens.starts_with("equirectangular"))
        expected_px.x = std::remainder(expected_px.x, kWidth);
      ASSERT_LT(glm::distance(Vec2(truth.flow_px[i]), expected_px), 0.01)
          << lens;
      actor_pixels += truth.ids[i] == 7;
    }
    EXPECT_GT(actor_pixels, 20) << lens;
  }
}

TEST(FlowTest, IsValidOnlyForWhatWasThereBefore) {
  const Stage stage = StageOf(Road());
  Snapshot snapshot{.step_s = 0.05,
                    .actors = {Car(1, {{8, 0, 0}}, {{8, 0, 0}})}};
  Camera camera = CameraAt({{0, 0, 1}});
  constexpr size_t kCar = 75 * kWidth + 101, kRoad = 140 * kWidth + 101;
  const auto valid = [&] {
    const Truth truth(stage, snapshot, camera);
    return glm::ivec2(truth.flow_valid[kCar], truth.flow_valid[kRoad]);
  };
  EXPECT_EQ(valid(), glm::ivec2(1, 1));
  snapshot.actors[0].is_new = true;
  EXPECT_EQ(valid(), glm::ivec2(0, 1));
  camera.is_new = true;
  EXPECT_EQ(valid(), glm::ivec2(0, 0));
  camera.is_new = false;
  snapshot.step_s = 0;
  EXPECT_EQ(valid(), glm::ivec2(0, 0));
}

TEST(FlowTest, BlursMovingCamerasAndActorsAboveTheLeastSize) {
  const Stage stage = StageOf(Road());
  const Snapshot snapshot{
      .step_s = 0.05,
      .actors = {Car(1, {{8, 0, 0}, 0, 90}, {{8, -1, 0}, 0, 90})}};
  const auto shoot = [&](const std::string& text, double previous_yaw_deg = 0) {
    Camera camera =
        CameraAt({{0, 0, 1}}, "motion_blur_max_distortion=5 " + text);
    camera.previous_pose = ToPose({{0, 0, 1}, 0, previous_yaw_deg});
    std::vector<uint8_t> rgb(3 * kPixels);
    Frame(stage, snapshot).Render(camera, {.rgb = rgb});
    return rgb;
  };
  const std::vector<uint8_t> sharp = shoot("motion_blur_intensity=0");
  EXPECT_NE(shoot(""), sharp);
  EXPECT_EQ(shoot("motion_blur_min_object_screen_size=90"), sharp);
  EXPECT_NE(shoot("motion_blur_min_object_screen_size=90", 10), sharp);
}

TEST(ImagesTest, TruthIsIndependentOfThreadCount) {
  const Stage stage = StageOf(Road());
  const Snapshot snapshot{.step_s = 0.05,
                          .actors = {Car(1, {{6, 1, 0}}, {{5, 1, 0}}),
                                     Car(2, {{12, 0, 0}}, {{12, 1, 0}})}};
  for (const char* lens : {"fov=60", "camera_model=equidistant fov=190"}) {
    std::vector<Truth> truths;
    for (const int threads : {1, 7}) {
      WithThreads(threads, [&] {
        truths.emplace_back(stage, snapshot, CameraAt({{0, 0, 1.7}}, lens));
      });
    }
    EXPECT_EQ(truths[0].ids, truths[1].ids);
    EXPECT_EQ(truths[0].normals, truths[1].normals);
    EXPECT_EQ(truths[0].flow_px, truths[1].flow_px);
    EXPECT_EQ(truths[0].info.boxes.at(1).occlusion,
              truths[1].info.boxes.at(1).occlusion);
  }
}

}  // namespace
}  // namespace roadlens::render

// Every output must be a function of the request alone, at any size.

#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "core/parallel.h"
#include "core/weather_presets.h"
#include "render/image/pool.h"
#include "render/sensor/capture.h"
#include "render/town/town.h"
#include "tests/bench/scene/drive.h"
#include "tests/render/camera/setups.h"
#include "tests/render/studio/studio.h"

namespace roadlens::render {
namespace {

[[gnu::noinline]] void FillStack(uint8_t byte) {
  std::array<uint8_t, 1 << 20> bytes;
  bytes.fill(byte);
  asm volatile("" : : "r"(bytes.data()) : "memory");
}

// The bytes of all outputs, drawn while new memory holds `litter`.
std::string Draw(const Stage& stage, const Snapshot& snapshot,
                 const Camera& camera, uint8_t litter) {
  const size_t pixels =
      static_cast<size_t>(camera.lens->width()) * camera.lens->height();
  std::vector<uint8_t> rgb(3 * pixels, litter), tags(pixels, litter),
      valid(pixels, litter), flow_valid(pixels, litter);
  std::vector<float> depth_m(pixels, litter), normals(3 * pixels, litter),
      flow_px(2 * pixels, litter);
  std::vector<uint32_t> instances(pixels, litter);
  ReleaseIdleBuffers();
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread is at work.
  mallopt(M_PERTURB, 0x100 | (litter ^ 0xff));
  FillStack(litter);
  const ShotInfo info =
      Frame(stage, snapshot)
          .Render(camera, {rgb, tags, depth_m, instances, valid, normals,
                           flow_px, flow_valid, /*boxes=*/true});
  mallopt(M_PERTURB, 0);
  // NOLINTEND(concurrency-mt-unsafe)
  std::vector<double> numbers = {info.exposure_ev100};
  for (const ObjectBox& box : info.boxes)
    numbers.insert(numbers.end(), {box.occlusion, box.truncation});
  std::string bytes;
  const auto add = [&](const auto&... images) {
    (bytes.append(reinterpret_cast<const char*>(images.data()),
                  std::span(images).size_bytes()),
     ...);
  };
  add(rgb, tags, depth_m, instances, valid, normals, flow_px, flow_valid,
      numbers);
  const auto is_finite = [](double value) { return std::isfinite(value); };
  for (const std::vector<float>* image : {&depth_m, &normals, &flow_px})
    EXPECT_TRUE(std::ranges::all_of(*image, is_finite));
  EXPECT_TRUE(std::ranges::all_of(numbers, is_finite));
  return bytes;
}

TEST(HistoryTest, NoOutputDependsOnOldMemoryOrThreads) {
  const auto map = bench::LoadTown("Demo");
  const auto town = BuildTown(*map, {.texture_size = 64}).value();
  Snapshot tick = bench::RecordDrive(*map, {.ticks = 2}).back();
  const char* const sizes[] = {
      "image_size_x=1 image_size_y=1",    "image_size_x=8192 image_size_y=1",
      "image_size_x=1 image_size_y=8192", "image_size_x=9 image_size_y=3",
      "image_size_x=67 image_size_y=33",  "image_size_x=136 image_size_y=70",
      "image_size_x=205 image_size_y=98"};
  const char* const lenses[] = {
      "fov=90 focal_distance=300 chromatic_aberration_intensity=2",
      "fov=179 motion_blur_max_distortion=100",
      "fov=0.1",
      "fx=9000 k1=-0.05 cx=-300",
      "camera_model=equidistant fov=300 fov_mask=true fov_fade_size=20",
      "equirectangular=true"};
  const char* const weathers[] = {"ClearNoon", "WetSunset", "HardRainNight",
                                  "DustStorm", "MidRainSunset"};
  size_t turn = 0;
  for (const char* size : sizes) {
    for (const char* lens : lenses) {
      ++turn;
      SCOPED_TRACE(testing::Message() << size << " " << lens);
      Camera camera = bench::Mounted(
          Configure(std::string(size) + " " + lens).value().camera, tick);
      camera.quality = static_cast<Quality>((turn + turn / 6) % 3);
      tick.weather = MakeWeather(weathers[turn % std::size(weathers)]).value();
      OnEverySimdTarget([&] {
        std::string first, second;
        WithThreads(1, [&] { first = Draw(Stage(town), tick, camera, 0); });
        // Bytes of 0xff are NaN as floats, and -1 as indices.
        const int threads = turn % 2 == 0 ? 1 : 3;
        WithThreads(threads,
                    [&] { second = Draw(Stage(town), tick, camera, 0xff); });
        EXPECT_EQ(std::ranges::mismatch(first, second).in1 - first.begin(),
                  std::ssize(first));
      });
    }
  }
}

}  // namespace
}  // namespace roadlens::render

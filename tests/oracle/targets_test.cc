// Checks that every SIMD target draws nearly the same pictures.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "core/weather_presets.h"
#include "render/sensor/capture.h"
#include "render/town/town.h"
#include "tests/bench/peers/soup.h"
#include "tests/bench/scene/drive.h"
#include "tests/render/studio/studio.h"

namespace roadlens::bench {
namespace {

using render::Quality;

struct Shot {
  std::vector<uint8_t> rgb;
  Labels labels;
  std::vector<uint32_t> instances;
};

double PeakSignalToNoiseDb(const Shot& a, const Shot& b) {
  const double squares = std::transform_reduce(
      a.rgb.begin(), a.rgb.end(), b.rgb.begin(), 0.0, std::plus(),
      [](int x, int y) { return (x - y) * (x - y); });
  return 10 *
         std::log10(255.0 * 255 * static_cast<double>(a.rgb.size()) / squares);
}

struct Case {
  const char* weather;
  Quality quality;
  std::vector<render::CameraAttribute> lens;
};

TEST(TargetsTest, LabelsAndColorsAgreeOnEverySimdTarget) {
  const auto map = LoadTown("Demo");
  const auto town = render::BuildTown(*map, {}).value();
  const std::vector<Case> cases = {
      {"ClearNoon", Quality::kFast},
      {"ClearNoon", Quality::kStandard},
      {"CloudySunset", Quality::kHigh},
      {"MidRainSunset", Quality::kStandard},
      {"WetNight", Quality::kStandard},
      {"DustStorm", Quality::kStandard, {{"k1", "-0.1"}, {"k2", "0.02"}}},
      {"WetNoon",
       Quality::kStandard,
       {{"camera_model", "equidistant"}, {"fov", "190"}}}};
  std::vector<Snapshot> ticks =
      RecordDrive(*map, {.ticks = static_cast<int>(cases.size()), .step_s = 1});
  for (size_t i = 0; i < cases.size(); ++i) {
    SCOPED_TRACE(i);
    ticks[i].weather = MakeWeather(cases[i].weather).value();
    const render::Camera camera =
        Mounted(MakeCamera(cases[i].lens, cases[i].quality), ticks[i]);
    constexpr size_t kPixels = size_t{800} * 600;
    std::vector<Shot> shots;
    render::OnEverySimdTarget([&] {
      shots.push_back(
          {std::vector<uint8_t>(3 * kPixels),
           {std::vector<float>(kPixels), std::vector<uint8_t>(kPixels)},
           std::vector<uint32_t>(kPixels)});
      Shot& shot = shots.back();
      render::Frame(render::Stage(town), ticks[i])
          .Render(camera, {shot.rgb, shot.labels.tags, shot.labels.depth_m,
                           shot.instances});
    });
    if (shots.size() == 1) GTEST_SKIP() << "this processor has one target";
    for (const Shot& shot : std::span(shots).subspan(1)) {
      EXPECT_GE(Agreement(shots[0].labels, shot.labels), 0.999);
      EXPECT_LE(
          std::transform_reduce(shot.instances.begin(), shot.instances.end(),
                                shots[0].instances.begin(), size_t{0},
                                std::plus(), std::not_equal_to()),
          kPixels / 1000);
      EXPECT_GE(PeakSignalToNoiseDb(shots[0], shot), 45);
      RecordProperty("db_" + std::to_string(i),
                     std::to_string(PeakSignalToNoiseDb(shots[0], shot)));
    }
  }
}

}  // namespace
}  // namespace roadlens::bench

#include "render/post/post.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <limits>

#include "core/parallel.h"
#include "tests/render/camera/setups.h"
#include "tests/render/studio/studio.h"

namespace roadlens::render {
namespace {

constexpr int kWidth = 200;
constexpr int kHeight = 150;

// EV100 10, and bytes that are plain sRGB of the exposed luminance.
const std::string kManual = "exposure_mode=manual fstop=2 shutter_speed=256 ";
const std::string kLinear = kManual + "tone_curve=linear ";
constexpr float kWhiteNits = 1.2F * 1024;

struct Picture {
  std::vector<uint8_t> bytes;
  double ev100 = 0;

  int Level(int x, int y, int channel = 1) const {
    return bytes[3 * (y * kWidth + x) + channel];
  }
  // Undoes sRGB.
  double Linear(int x, int y, int channel = 1) const {
    const double level = Level(x, y, channel) / 255.0;
    return level < 0.04045 ? level / 12.92
                           : std::pow((level + 0.055) / 1.055, 2.4);
  }
  double Mean(int channel = 1) const {
    double sum = 0;
    for (int i = 0; i < kWidth * kHeight; ++i)
      sum += Linear(i % kWidth, i / kWidth, channel);
    return sum / (kWidth * kHeight);
  }
  int CountAbove(int level) const {
    int count = 0;
    for (int i = 0; i < kWidth * kHeight; ++i)
      count += bytes[3 * i + 1] > level;
    return count;
  }
};

using Field = std::function<float(int x, int y)>;
Field Flat(float value) {
  return [=](int, int) { return value; };
}
// Black, but for a square.
Field Spot(int x0, int y0, int side, float nits) {
  return [=](int x, int y) {
    return x >= x0 && x < x0 + side && y >= y0 && y < y0 + side ? nits : 0;
  };
}

// A grey scene.
struct Subject {
  Field nits;
  Field range_m = Flat(20);
  Field motion_x_px;
  Weather weather;
  Pose pose;
  double time_s = 0;
  Quality quality = Quality::kStandard;
  std::optional<double> previous_ev100;
  float unseen = 0;  // What the padding, and pixels outside the lens, hold.

  Picture Shoot(const std::string& attributes) const {
    const Camera camera =
        Configure("image_size_x=200 image_size_y=150 " + attributes)
            .value()
            .camera;
    const auto plane = [&](const Field& field) {
      Plane<float> values(kWidth, kHeight);
      for (int y = 0; y < kHeight; ++y) {
        for (int x = 0; x < values.stride(); ++x) {
          const Plane<int32_t>& sources = camera.lens->sources();
          const bool seen = x < kWidth && (sources.empty() ||
                                           sources.At(x, y) != Lens::kNoSource);
          values.At(x, y) = seen ? field(x, y) : unseen;
        }
      }
      return values;
    };
    RgbPlanes image;
    for (Plane<float>* channel : {&image.r, &image.g, &image.b})
      *channel = plane(nits);
    const MotionPlanes motion{plane(motion_x_px ? motion_x_px : Flat(0)),
                              plane(Flat(0))};
    Picture picture{std::vector<uint8_t>(size_t{3} * kWidth * kHeight)};
    picture.ev100 = Develop({.lens = *camera.lens,
                             .pose = pose,
                             .range_m = plane(range_m),
                             .motion = motion_x_px ? &motion : nullptr,
                             .step_s = 1 / 30.0,
                             .time_s = time_s,
                             .weather = weather,
                             .quality = quality,
                             .previous_ev100 = previous_ev100,
                             .since_previous_s = 0.5},
                            camera.post, image, picture.bytes);
    return picture;
  }
};

double Grey(float exposed, const std::string& attributes) {
  return Subject{Flat(exposed * kWhiteNits)}
      .Shoot(kManual + "bloom_intensity=0 " + attributes)
      .Mean();
}

TEST(ExposureTest, ManualExposureFollowsTheFormula) {
  const Subject card{Flat(100)};
  const auto mean = [&](const std::string& text) {
    return card.Shoot("exposure_mode=manual tone_curve=linear " + text).Mean();
  };
  const double usual = 100 / (1.2 * 1.4 * 1.4 * 200);
  EXPECT_NEAR(mean("") / usual, 1, 0.01);
  for (const char* one_stop : {"iso=200", "shutter_speed=100", "fstop=0.98995",
                               "exposure_compensation=1"}) {
    EXPECT_NEAR(mean(one_stop) / usual, 2, 0.02) << one_stop;
  }
  EXPECT_DOUBLE_EQ(card.Shoot(kManual).ev100, 10);
}

TEST(ExposureTest, MeterRendersACardMidGrey) {
  // 100 x 2621.44 / 16 is 2^14.
  const Subject card{Flat(2621.44F)};
  EXPECT_NEAR(card.Shoot("").ev100, 14, 1e-3);
  EXPECT_NEAR(card.Shoot("").Mean(), 0.18, 0.003);
  EXPECT_NEAR(card.Shoot("calibration_constant=32").ev100, 13, 1e-3);
  EXPECT_NEAR(card.Shoot("exposure_compensation=1.5").ev100, 12.5, 1e-3);
}

TEST(ExposureTest, LimitsAreReadThreeStopsHigher) {
  EXPECT_EQ(Subject{Flat(1e5)}.Shoot("").ev100, 15);
  EXPECT_EQ(Subject{Flat(1e5)}.Shoot("exposure_max_bright=9").ev100, 12);
  EXPECT_EQ(Subject{Flat(0)}.Shoot("").ev100, 0);
  EXPECT_EQ(Subject{Flat(1)}.Shoot("exposure_min_bright=10").ev100, 13);
  EXPECT_EQ(Subject{Flat(0)}.Shoot("exposure_min_bright=-5").ev100, -2);
}

TEST(ExposureTest, NightIsDarkerThanDayButReadable) {
  const Picture street = Subject{Flat(1)}.Shoot("");
  EXPECT_NEAR(street.ev100, 3, 1);
  EXPECT_GT(street.Mean(), 0.04);
  EXPECT_LT(street.Mean(), 0.1);
}

TEST(ExposureTest, AdaptsAtItsSpeeds) {
  Subject card{Flat(2621.44F)};
  card.previous_ev100 = 10;
  EXPECT_EQ(card.Shoot("").ev100, 11.5);
  EXPECT_EQ(card.Shoot("exposure_speed_up=1").ev100, 10.5);
  EXPECT_NEAR(card.Shoot("exposure_speed_up=20").ev100, 14, 1e-3);
  card.previous_ev100 = 18;
  EXPECT_EQ(card.Shoot("").ev100, 17.5);
  EXPECT_EQ(card.Shoot("exposure_speed_down=4").ev100, 16);
  EXPECT_DOUBLE_EQ(card.Shoot(kManual).ev100, 10);
}

TEST(ToneTest, EachControlMovesItsPartOfTheCurve) {
  EXPECT_GT(Grey(0.5, "slope=1"), Grey(0.5, "") + 0.01);
  EXPECT_LT(Grey(0.03, "slope=1"), Grey(0.03, "") - 0.002);
  EXPECT_GT(Grey(0.03, "toe=0.2"), Grey(0.03, "") + 0.002);
  EXPECT_GT(Grey(2, "shoulder=0.9"), Grey(2, "") + 0.01);
  EXPECT_LT(Grey(0.03, "black_clip=0.1"), Grey(0.03, "") - 0.002);
  EXPECT_GT(Grey(2, "white_clip=0.5"), Grey(2, "") + 0.01);
  EXPECT_NEAR(Grey(0.25, "tone_curve=linear gamma=4.4"), 0.5, 0.005);
}

TEST(ToneTest, CurveRisesFromBlackToWhite) {
  const Subject ramp{[](int x, int) {
    return x == 0 ? 0 : kWhiteNits * std::exp2(static_cast<float>(x) / 10 - 13);
  }};
  const std::string plain = kManual + "enable_postprocess_effects=false ";
  for (const char* text :
       {"", "slope=0", "toe=1 shoulder=1",
        "toe=0 shoulder=0 black_clip=1 white_clip=1", "gamma=10"}) {
    const Picture picture = ramp.Shoot(plain + text);
    EXPECT_EQ(picture.Level(0, 7), 0);
    // Dither may take back one level.
    for (int x = 1; x < kWidth; ++x)
      ASSERT_GE(picture.Level(x, 7) + 1, picture.Level(x - 1, 7)) << text;
  }
  EXPECT_EQ(ramp.Shoot(plain).Level(kWidth - 1, 7), 255);
}

TEST(ToneTest, DitherShowsStepsFinerThanALevel) {
  // Levels 25.7 and 25.3.
  EXPECT_NEAR(Grey(0.01012F, "tone_curve=linear") / 0.01012, 1, 0.01);
  EXPECT_NEAR(Grey(0.00990F, "tone_curve=linear") / 0.00990, 1, 0.01);
}

TEST(WhiteBalanceTest, TemperatureWarmsAndTintTurnsMagenta) {
  const auto over_green = [](const std::string& text, int channel) {
    const Picture picture = Subject{Flat(200)}.Shoot(kLinear + text);
    return picture.Mean(channel) / picture.Mean(1);
  };
  EXPECT_EQ(over_green("", 0), 1);
  EXPECT_GT(over_green("temp=9000", 0), 1.1);
  EXPECT_LT(over_green("temp=9000", 2), 0.9);
  EXPECT_GT(over_green("temp=3000", 2), 1.5);
  EXPECT_GT(over_green("tint=0.5", 0), 1.1);
  EXPECT_GT(over_green("tint=0.5", 2), 1.1);
}

TEST(EffectsTest, DefaultsLeaveAStillSceneSharp) {
  const Subject checks{
      .nits = [](int x, int y) { return (x + y) % 2 == 0 ? 900.0F : 30.0F; },
      .range_m = [](int x, int) { return 0.5F + static_cast<float>(x); },
      .motion_x_px = Flat(0)};
  const std::string manual = "exposure_mode=manual shutter_speed=500 fov=20 ";
  EXPECT_EQ(checks.Shoot(manual).bytes,
            checks.Shoot(manual + "enable_postprocess_effects=false").bytes);
}

TEST(EffectsTest, BloomSurroundsALampAndFlareMirrorsIt) {
  const Subject lamp{Spot(60, 60, 8, 60 * kWhiteNits)};
  const std::string bloom = kLinear + "lens_flare_intensity=0 ";
  EXPECT_EQ(lamp.Shoot(bloom + "bloom_intensity=0").Level(74, 64), 0);
  const Picture usual = lamp.Shoot(bloom);
  EXPECT_GT(usual.Linear(74, 64), 4 * usual.Linear(102, 64));
  EXPECT_NEAR(usual.Linear(74, 64) / usual.Linear(53, 63), 1, 0.1);
  EXPECT_NEAR(lamp.Shoot(bloom + "bloom_intensity=1.35").Linear(74, 64) /
                  usual.Linear(74, 64),
              2, 0.1);
  // One ghost is 0.7 times as far from the middle, on the other side.
  const auto ghost = [&](const std::string& intensity) {
    return lamp
        .Shoot(kLinear + "bloom_intensity=0 lens_flare_intensity=" + intensity)
        .Linear(128, 88);
  };
  EXPECT_GT(ghost("1"), 0.01);
  EXPECT_NEAR(ghost("2") / ghost("1"), 2, 0.1);
}

TEST(EffectsTest, ChromaticAberrationPushesRedOutward) {
  const Subject spot{Spot(170, 70, 10, 500)};
  const Picture split =
      spot.Shoot(kLinear + "chromatic_aberration_intensity=5");
  EXPECT_GT(split.Level(180, 75, 0), 100);
  EXPECT_EQ(split.Level(180, 75, 1), 0);
  EXPECT_GT(split.Level(169, 75, 2), 100);
  EXPECT_EQ(spot.Shoot(kLinear + "chromatic_aberration_intensity=5 "
                                 "chromatic_aberration_offset=0.8")
                .bytes,
            spot.Shoot(kLinear).bytes);
}

TEST(EffectsTest, RimDarkensByItsAttributes) {
  const auto at = [](int x, int y, const std::string& text) {
    return Subject{Flat(kWhiteNits / 2)}
        .Shoot(kLinear + "lens_k=0 lens_circle_multiplier=" + text)
        .Linear(x, y);
  };
  EXPECT_NEAR(at(100, 75, "2"), 0.5, 0.01);
  EXPECT_NEAR(at(0, 0, "2"), 0.25, 0.01);
  EXPECT_NEAR(at(0, 0, "4"), 0.125, 0.01);
  EXPECT_LT(at(30, 20, "4 lens_circle_falloff=2"), at(30, 20, "4") - 0.03);
  EXPECT_GT(at(30, 20, "4 lens_x_size=0.8"), at(30, 20, "4") + 0.03);
  EXPECT_GT(at(30, 20, "4 lens_y_size=0.8"), at(30, 20, "4") + 0.03);
}

TEST(EffectsTest, MaskIsBlackAndFadesInward) {
  const std::string fisheye =
      kLinear + "camera_model=equidistant fov=150 fov_mask=true ";
  const Subject card{Flat(kWhiteNits / 2)};
  EXPECT_EQ(card.Shoot(fisheye).Level(175, 75), 0);
  EXPECT_NEAR(card.Shoot(fisheye).Linear(174, 75), 0.5, 0.01);
  // One pixel is one degree, so the fade runs from 60 to 75 pixels out.
  const Picture faded = card.Shoot(fisheye + "fov_fade_size=30");
  EXPECT_NEAR(faded.Linear(159, 75), 0.5, 0.01);
  EXPECT_NEAR(faded.Linear(167, 75), 0.25, 0.01);
}

TEST(DefocusTest, BlursWhatIsOutOfFocusByTheThinLens) {
  Subject point{Spot(100, 75, 1, 40 * kWhiteNits)};
  const auto area_px = [&](const std::string& text) {
    return point
        .Shoot(
            "exposure_mode=manual shutter_speed=256 bloom_intensity=0 "
            "lens_flare_intensity=0 fov=20 " +
            text)
        .CountAbove(0);
  };
  // f = 567 px = 69.7 mm. At f/2, focused at 2 m, a point at 20 m spreads over
  // a radius of 567 x 0.0174 x (1/2 - 1/20) = 4.4 px, and half a pixel more.
  EXPECT_NEAR(area_px("focal_distance=200 fstop=2 min_fstop=2"),
              kPi * 4.9 * 4.9, 8);
  EXPECT_EQ(area_px("focal_distance=2000 fstop=2"), 1);
  const int usual = area_px("focal_distance=200 fstop=2 min_fstop=0");
  EXPECT_LT(area_px("focal_distance=200 fstop=4 min_fstop=0"), usual / 2);
  EXPECT_LT(area_px("focal_distance=200 fstop=2 min_fstop=4"), usual / 2);
  EXPECT_GT(area_px("focal_distance=200 fstop=2 min_fstop=0 blade_count=16"),
            usual);
  point.range_m = Flat(1000);
  EXPECT_GT(area_px("blur_radius=32"), 5);
  EXPECT_GT(area_px("blur_radius=32 blur_amount=0.1"),
            area_px("blur_radius=32"));
}

TEST(DefocusTest, BackgroundDoesNotSpillOverASharpSubject) {
  const Subject edge{
      .nits = [](int x, int) { return x < 100 ? 0.0F : 900.0F; },
      .range_m = [](int x, int) { return x < 100 ? 2.0F : 50.0F; }};
  EXPECT_EQ(edge.Shoot(kLinear + "fov=20 focal_distance=200").Level(99, 75), 0);
}

TEST(MotionBlurTest, SmearsAMovingThingOverItsBackground) {
  const Field square = Spot(96, 64, 32, 1);
  const Subject moving{
      .nits = Spot(96, 64, 32, 600),
      .range_m = [&](int x, int y) { return 20 - 10 * square(x, y); },
      .motion_x_px = Spot(96, 64, 32, 20)};
  const auto smear_px = [&](const std::string& text) {
    return moving.Shoot(kLinear + text).CountAbove(0) / 32 - 32;
  };
  EXPECT_EQ(smear_px("motion_blur_max_distortion=50 motion_blur_intensity=0"),
            0);
  EXPECT_EQ(smear_px("motion_blur_max_distortion=50 motion_blur_intensity=0.5"),
            10);
  EXPECT_EQ(smear_px("motion_blur_max_distortion=50 motion_blur_intensity=1"),
            20);
  EXPECT_EQ(smear_px("motion_blur_max_distortion=6 motion_blur_intensity=1"),
            12);
  EXPECT_NEAR(moving.Shoot(kLinear + "motion_blur_max_distortion=50").Mean() /
                  moving.Shoot(kLinear).Mean(),
              1, 0.01);
}

const std::string kEveryEffect =
    "chromatic_aberration_intensity=2 focal_distance=30 "
    "motion_blur_max_distortion=5 ";

Subject Busy() {
  return {.nits =
              [](int x, int y) {
                return (x * y) % 97 == 0
                           ? 1e5F
                           : static_cast<float>(5 * x + y % 7 * 90);
              },
          .motion_x_px = Flat(9),
          .weather = {.precipitation = 80}};
}

TEST(DevelopTest, FastQualityAndTheSwitchTurnEffectsOff) {
  Subject busy = Busy();
  const Picture plain = busy.Shoot(
      "bloom_intensity=0 lens_flare_intensity=0 motion_blur_intensity=0");
  EXPECT_NE(busy.Shoot(kEveryEffect).bytes, plain.bytes);
  EXPECT_EQ(busy.Shoot(kEveryEffect + "lens_k=0 lens_circle_multiplier=3 "
                                      "enable_postprocess_effects=false")
                .bytes,
            plain.bytes);
  busy.quality = Quality::kFast;
  EXPECT_EQ(busy.Shoot(kEveryEffect).bytes, plain.bytes);
}

TEST(DevelopTest, BytesDependOnNeitherThreadsNorUnseenValues) {
  OnEverySimdTarget([] {
    for (const char* lens : {"fov=90", "camera_model=equisolid fov=360"}) {
      Subject busy = Busy();
      Picture first;
      WithThreads(1, [&] { first = busy.Shoot(kEveryEffect + lens); });
      // Only pixels outside the lens have a range and a motion of their own.
      busy.unseen =
          lens[0] == 'f' ? std::numeric_limits<float>::quiet_NaN() : 0;
      WithThreads(7, [&] {
        EXPECT_EQ(busy.Shoot(kEveryEffect + lens).bytes, first.bytes) << lens;
      });
    }
  });
}

// How far streaks go right for each pixel down, from the image's gradients.
double Lean(const Picture& picture) {
  double xy = 0, xx = 0;
  for (int y = 1; y + 1 < kHeight; ++y) {
    for (int x = 1; x + 1 < kWidth; ++x) {
      const double dx = picture.Linear(x + 1, y) - picture.Linear(x - 1, y);
      xy += dx * (picture.Linear(x, y + 1) - picture.Linear(x, y - 1));
      xx += dx * dx;
    }
  }
  return -xy / xx;
}

TEST(RainTest, StreaksFollowPrecipitationAndWind) {
  const auto shoot = [](double precipitation, double wind) {
    return Subject{
        .nits = Flat(400),
        .weather = {.precipitation = precipitation, .wind_intensity = wind}}
        .Shoot(kLinear + "fov=40");
  };
  const double dry = shoot(0, 0).Mean();
  EXPECT_NEAR((shoot(100, 0).Mean() - dry) / (shoot(50, 0).Mean() - dry), 2,
              0.5);
  EXPECT_NEAR(Lean(shoot(100, 0)), 0, 0.05);
  // The full wind has 3.2 m/s toward +y, and drops fall at 8 m/s.
  EXPECT_NEAR(Lean(shoot(100, 100)), 0.4, 0.1);
}

TEST(RainTest, DropsBelongToTheWorld) {
  Subject wall{.nits = Flat(400),
               .weather = {.precipitation = 100, .wind_intensity = 0}};
  const Picture first = wall.Shoot(kLinear);
  wall.time_s = 0.125;
  EXPECT_NE(wall.Shoot(kLinear).bytes, first.bytes);
  wall.pose.position_m.z = -1;  // It falls with them.
  EXPECT_EQ(wall.Shoot(kLinear).bytes, first.bytes);
  wall.range_m = Flat(0.3F);
  EXPECT_EQ(wall.Shoot(kLinear).bytes, Subject{Flat(400)}.Shoot(kLinear).bytes);
}

TEST(RainTest, ShowsThroughEveryLens) {
  const Subject wet{.nits = Flat(400), .weather = {.precipitation = 100}};
  for (const char* lens : kLenses) {
    EXPECT_GT(wet.Shoot(kLinear + lens).Mean(),
              Subject{Flat(400)}.Shoot(kLinear + lens).Mean())
        << lens;
  }
}

}  // namespace
}  // namespace roadlens::render

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/random.h"
#include "render/lens/patch.h"
#include "tests/render/camera/setups.h"
#include "tests/render/studio/studio.h"

namespace roadlens::render {
namespace {

std::shared_ptr<const Lens> LensOf(const std::string& text) {
  return Configure(text).value().camera.lens;
}

Vec3 RightOfAxis(double angle_deg) {
  return {std::sin(DegToRad(angle_deg)), 0, std::cos(DegToRad(angle_deg))};
}

TEST(LensTest, WideAngleModelsFollowTheirFormulas) {
  // Radii at 60 degrees for a focal length of 100 pixels.
  for (const auto& [model, radius_px] :
       {std::pair{"perspective", 173.205},
        {"stereographic", 115.470},
        {"equidistant", 104.720},
        {"equisolid", 100.0},
        {"orthographic", 86.603},
        {"kannala-brandt k0=0.1 k1=0.01 k2=0 k3=0", 117.463}}) {
    const std::string text =
        absl::StrCat("image_size_x=80 image_size_y=60 camera_model=", model);
    EXPECT_NEAR(LensOf(text + " focal_length=100")->Project(RightOfAxis(60))->x,
                40 + radius_px, 1e-3)
        << model;
    // The fov is vertical.
    EXPECT_NEAR(LensOf(text + " fov=90")->Project({0, 1, 1})->y, 60, 1e-9)
        << model;
    EXPECT_NEAR(LensOf(text + " perspective=true")->Project({1, 0, 2})->x, 55,
                1e-9)
        << model;
  }
}

TEST(LensTest, DistortionIsOpenCvs) {
  // At (0.3, 0.4): r^2 = 0.25 and the radial gain is 1.025 / 1.05.
  const Vec2 pixel = LensOf(
                         "image_size_x=80 image_size_y=60 fx=100 fy=200 cx=30 "
                         "cy=20 k1=0.1 k4=0.2 p1=0.01 p2=0.02")
                         ->Project({0.3, 0.4, 1})
                         .value();
  EXPECT_NEAR(pixel.x, 30.5 + 100 * (0.3 * 1.025 / 1.05 + 0.0024 + 0.0086),
              1e-9);
  EXPECT_NEAR(pixel.y, 20.5 + 200 * (0.4 * 1.025 / 1.05 + 0.0057 + 0.0048),
              1e-9);
}

TEST(LensTest, PanoramaLooksRightInItsMiddle) {
  const std::string text =
      "image_size_x=360 image_size_y=180 equirectangular=true";
  EXPECT_NEAR(LensOf(text)->Project({1, 0, 0})->x, 180, 1e-9);
  EXPECT_NEAR(LensOf(text)->Project({0, -1, 1})->x, 90, 1e-9);
  EXPECT_NEAR(LensOf(text)->Project({0, -1, 1})->y, 45, 1e-9);
  EXPECT_NEAR(Configure(text)->intrinsics.cx, 89.5, 1e-9);
  EXPECT_NEAR(LensOf(text + " longitude_offset=-90")->Project({0, 0, 1})->x,
              180, 1e-9);
}

TEST(LensTest, CarlasDistortionKeepsTheCornersAndBendsTheRest) {
  const auto corner = [](const std::string& text) {
    return LensOf("image_size_x=80 image_size_y=60 " + text)
        ->Project({1, 0.75, 1})
        .value();
  };
  const auto halfway_px = [](const std::string& text) {
    return LensOf("image_size_x=80 image_size_y=60 " + text)
        ->Project({0.5, 0, 1})
        ->x;
  };
  for (const char* text : {"lens_circle_multiplier=10",
                           "lens_circle_multiplier=2 lens_k=3 lens_kcube=-1"}) {
    EXPECT_LT(glm::distance(corner(text), Vec2(80, 60)), 1e-9);
  }
  EXPECT_NEAR(halfway_px("lens_k=-5"), 60, 1e-9);
  EXPECT_GT(halfway_px("lens_circle_multiplier=2"), 61);
  EXPECT_GT(halfway_px("lens_circle_multiplier=4"),
            halfway_px("lens_circle_multiplier=2"));
  EXPECT_LT(halfway_px("lens_circle_multiplier=2 lens_k=1"), 59.5);
  EXPECT_GT(halfway_px("lens_circle_multiplier=2 lens_k=0 lens_kcube=-1"), 61);
}

TEST(LensTest, MaskCutsAtTheFov) {
  const auto lens = LensOf(
      "image_size_x=80 image_size_y=60 camera_model=equidistant fov=190 "
      "fov_mask=true");
  EXPECT_TRUE(lens->Project(RightOfAxis(94)));
  EXPECT_FALSE(lens->Project(RightOfAxis(96)));
  EXPECT_NE(lens->sources().At(69, 30), Lens::kNoSource);
  EXPECT_EQ(lens->sources().At(70, 30), Lens::kNoSource);
  // A mask also saves a calibration that turns back, at 74 degrees.
  EXPECT_TRUE(
      Configure("image_size_x=80 image_size_y=60 camera_model=opencv-fisheye "
                "fx=30 k1=-0.2 fov=140 fov_mask=true")
          .ok());
}

TEST(LensTest, ANarrowLensNeedsOneFace) {
  EXPECT_EQ(
      LensOf("image_size_x=80 image_size_y=60 camera_model=equidistant fov=60")
          ->faces()
          .size(),
      1U);
}

TEST(LensTest, CacheKeepsRecentLensesOnly) {
  const auto make = [](int i) {
    return LensOf(absl::StrCat("image_size_x=8 image_size_y=8 k1=", 0.001 * i));
  };
  const std::weak_ptr<const Lens> first = make(1);
  EXPECT_EQ(make(1), first.lock());
  for (int i = 2; i < 100; ++i) make(i);
  EXPECT_TRUE(first.expired());
}

// Where the lens's tables put a pixel's ray on its face, from the corner.
Vec2 TabledPx(const Lens& lens, int face, int x, int y) {
  if (lens.sources().empty()) return {x + 0.5, y + 0.5};
  const int columns = (lens.width() + kPatchWidth - 1) / kPatchWidth;
  const auto patches =
      lens.patches(y / kPatchHeight * columns + x / kPatchWidth);
  const LensPatch::Rays& rays =
      std::ranges::find(patches, face, &LensPatch::face)
          ->rays[y % kPatchHeight / 4 * 8 + x % kPatchWidth / 8];
  const Pinhole& size = lens.faces()[face].pinhole;
  const int at = y % 4 * 8 + x % 8;
  return {rays.x_px[at] + size.width / 2.0, rays.y_px[at] + size.height / 2.0};
}

// The worst distance, in pixels, between a pixel and where its ray lands, in
// the image or on the face where it is tested.
double WorstRoundTripPx(const Lens& lens) {
  double worst_px = 0;
  Plane<float> rows(lens.width(), 3);
  const PointRow row{rows.Row(0), rows.Row(1), rows.Row(2)};
  for (int y = 0; y < lens.height(); ++y) {
    lens.UnprojectRow(0, y, lens.width(), row);
    lens.ProjectRow(lens.width(), row);
    for (int x = 0; x < lens.width(); ++x) {
      const Vec2 pixel(x + 0.5, y + 0.5);
      const std::optional<Vec3> ray = lens.Unproject(pixel);
      const int32_t source =
          lens.sources().empty() ? 0 : lens.sources().At(x, y);
      if (ray.has_value() == (source == Lens::kNoSource)) return 1e9;
      if (!ray) continue;
      const LensFace& face = lens.faces()[source];
      const Vec3 in_face = face.optical_to_face * *ray;
      const Vec2 face_px =
          face.pinhole.ToPixel(Vec2(in_face) / std::max(in_face.z, 0.0));
      const Vec2 size_px(face.pinhole.width, face.pinhole.height);
      const Vec2 off_px =
          glm::max(glm::abs(face_px - TabledPx(lens, source, x, y)),
                   glm::abs(face_px - size_px / 2.0) - size_px / 2.0 + 0.5);
      worst_px =
          std::max({worst_px, off_px.x, off_px.y,
                    glm::distance(lens.Project(*ray).value_or(Vec2(-9)), pixel),
                    glm::distance(Vec2(row.x[x], row.y[x]), pixel)});
    }
  }
  return worst_px;
}

TEST(LensTest, RaysReturnToTheirPixelsOnEverySimdTarget) {
  OnEverySimdTarget([] {
    for (const std::string text : kLenses) {
      EXPECT_LT(WorstRoundTripPx(
                    *LensOf(text + " image_size_x=203 image_size_y=150")),
                0.002)
          << text;
    }
  });
}

TEST(LensTest, ARayAtRightAnglesIsNotPutOnTheFrontPlane) {
  EXPECT_LT(WorstRoundTripPx(
                *LensOf("image_size_x=1 image_size_y=1 equirectangular=true")),
            0.002);
}

TEST(LensTest, ProjectRowGivesFiniteZerosForWhatItCannotSee) {
  for (const char* text : {"fov=90", "k1=0.1", "camera_model=orthographic"}) {
    float x[kRowAlignment] = {0, 1, 0}, y[kRowAlignment] = {},
          z[kRowAlignment] = {-1, -0.1F, 0};
    LensOf(absl::StrCat(text, " image_size_x=8 image_size_y=8"))
        ->ProjectRow(3, {x, y, z});
    for (int i = 0; i < 3; ++i)
      EXPECT_EQ(Vec3f(x[i], y[i], z[i]), Vec3f(0)) << text;
  }
}

TEST(LensTest, AnyCalibrationIsRefusedOrInvertible) {
  EXPECT_TRUE(rc::check([](uint64_t seed, bool fisheye) {
    Random random(seed);
    std::string text = absl::StrCat("image_size_x=", 1 + random.Below(40),
                                    " image_size_y=", 1 + random.Below(30));
    const auto add = [&](const char* name, double low, double high) {
      absl::StrAppend(&text, " ", name, "=", random.Uniform(low, high));
    };
    for (const char* name : {"fx", "fy"}) add(name, 8, 60);
    for (const char* name : {"cx", "cy"}) add(name, -5, 30);
    for (const char* name : {"k1", "k2", "k3", "k4"}) add(name, -0.05, 0.1);
    if (fisheye) {
      text += " camera_model=opencv-fisheye";
    } else {
      for (const char* name : {"p1", "p2", "k5", "k6"}) add(name, -0.02, 0.02);
    }
    const absl::StatusOr<CameraSetup> setup = Configure(text);
    RC_PRE(setup.ok());
    RC_ASSERT(WorstRoundTripPx(*setup->camera.lens) < 0.01);
  }));
}

}  // namespace
}  // namespace roadlens::render

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/random.h"
#include "render/lens/make_lens.h"
#include "render/raster/visibility.h"
#include "render/sensor/labels.h"
#include "tests/render/studio/studio.h"

namespace roadlens::render {
namespace {

struct Picture {
  std::vector<uint8_t> tags;
  std::vector<uint32_t> instances;
  std::vector<float> depth_m;

  int64_t Count(Tag tag) const {
    return std::ranges::count(tags, static_cast<uint8_t>(tag));
  }
  bool operator==(const Picture&) const = default;
};

Picture Look(const SceneParts& parts, const Lens& lens, const Transform& camera,
             Sampling sampling = Sampling::kCenters) {
  const Scene scene(parts);
  const Scene* const scenes[] = {&scene};
  const size_t pixels = static_cast<size_t>(lens.width()) * lens.height();
  Picture picture{std::vector<uint8_t>(pixels), std::vector<uint32_t>(pixels),
                  std::vector<float>(pixels)};
  const Visibility visibility(
      scenes, lens, ToPose(camera), sampling,
      [&](const Visibility& seen, const Tile& tile, const SlotTable& slots) {
        WriteLabels(seen, tile, slots,
                    {picture.tags, picture.instances, picture.depth_m});
      });
  return picture;
}

// CARLA's pinhole: the world ray of a pixel, scaled to a depth of 1.
Vec3 PixelRay(const Lens& lens, const Transform& camera, size_t pixel) {
  const glm::ivec2 at(pixel % lens.width(), pixel / lens.width());
  return ToPose(camera).rotation *
         Vec3(1, (at.x + 0.5 - lens.width() / 2.0) / lens.focal_px(),
              (lens.height() / 2.0 - at.y - 0.5) / lens.focal_px());
}

TEST(RasterTest, FlatRoadDepthIsWithinAMillimetreAtTwentyMetres) {
  const auto lens = CenteredLens(403, 301, 90);
  for (const Vec3& origin_m : {Vec3(0), Vec3(681'000, -5'403'000, 412)}) {
    SceneParts parts;
    AddGround(parts, Matte(0.1F, Tag::kRoad), origin_m);
    const Transform camera{origin_m + Vec3(3.3, -7.1, 1.7), -5, 33, 4};
    OnEverySimdTarget([&] {
      const Picture picture = Look(parts, *lens, camera);
      for (size_t i = 0; i < picture.tags.size(); ++i) {
        const double expected_m = -1.7 / PixelRay(*lens, camera, i).z;
        if (expected_m > 0 && expected_m < 900) {
          ASSERT_EQ(picture.tags[i], 1) << i;
          ASSERT_NEAR(picture.depth_m[i], expected_m,
                      expected_m <= 20 ? 1e-3 : expected_m * 1e-3)
              << i;
        } else if (expected_m < 0 || expected_m > 1100) {
          ASSERT_EQ(picture.tags[i], 11) << i;
          ASSERT_EQ(picture.depth_m[i], 1000) << i;
        }
      }
    });
  }
}

TEST(RasterTest, SharedEdgesCoverEachSampleOnce) {
  // A fan whose hub and spokes pass exactly through pixel centres.
  const auto lens = CenteredLens(64, 64, 90);
  const std::vector<Vec2> rim = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                 {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
  const Vec3 hub_m(32, 0.5, 0.5);
  std::vector<int> covers(size_t{64} * 64);
  for (size_t i = 0; i < rim.size(); ++i) {
    SceneParts parts;
    AddShape(parts, Matte(1), [&](const Shapes& shapes) {
      shapes.Polygon({hub_m, hub_m + Vec3(0, rim[i] * 40.0),
                      hub_m + Vec3(0, rim[(i + 1) % 8] * 40.0)},
                     {-1, 0, 0});
    });
    const Picture picture = Look(parts, *lens, {});
    for (size_t pixel = 0; pixel < covers.size(); ++pixel)
      covers[pixel] += picture.depth_m[pixel] < 1000;
  }
  EXPECT_EQ(std::ranges::count(covers, 1), 64 * 64);
}

TEST(RasterTest, ChunksOfRoughGroundMeetWithoutCracks) {
  const Vec3 origin_m(500'000, 4'000'000, 0);
  const auto point_m = [&](int x, int y) {
    Random random(Mix(x, y));
    return origin_m + Vec3(2 * x + random.Uniform(0, 0.8),
                           2 * y + random.Uniform(0, 0.8),
                           random.Uniform(0, 0.05));
  };
  SceneParts parts;
  const MaterialPtr grass = Matte(0.1F, Tag::kTerrain);
  for (int chunk = 0; chunk < 400; ++chunk) {
    const int x0 = (chunk % 20 - 10) * 3;
    const int y0 = (chunk / 20 - 10) * 3;
    const auto draw = [&](const Shapes& shapes) {
      for (int i = 0; i < 9; ++i) {
        const int x = x0 + i % 3;
        const int y = y0 + i / 3;
        shapes.Polygon({point_m(x, y), point_m(x + 1, y), point_m(x + 1, y + 1),
                        point_m(x, y + 1)},
                       {0, 0, 1});
      }
    };
    AddShape(parts, grass, draw, origin_m + Vec3(2 * x0, 2 * y0, 0));
  }
  const auto lens = CenteredLens(640, 480, 80);
  Random random(3);
  for (int view = 0; view < 60; ++view) {
    const Transform camera{
        origin_m + Vec3(random.Uniform(-9, 9), random.Uniform(-9, 9),
                        random.Uniform(0.15, 12)),
        random.Uniform(-90, -65), random.Uniform(0, 360),
        random.Uniform(-10, 10)};
    ASSERT_EQ(Look(parts, *lens, camera).Count(Tag::kSky), 0)
        << "view " << view;
  }
}

// Triangles of every size around the origin, many through the near plane.
struct Soup {
  explicit Soup(uint64_t seed) {
    Random random(seed);
    const auto within = [&](double size_m) {
      return glm::round(Vec3(random.Uniform(-1, 1), random.Uniform(-1, 1),
                             random.Uniform(-1, 1)) *
                        size_m * 1024.0) /
             1024.0;
    };
    for (uint32_t i = 0; i < 150; ++i) {
      const double size_m = std::exp(random.Uniform(-2, 3));
      const Vec3 middle_m = within(15);
      const auto& corners = triangles.emplace_back(
          std::vector{middle_m + within(size_m), middle_m + within(size_m),
                      middle_m + within(size_m)});
      AddShape(parts, Share({.double_sided = i % 2 == 0}),
               [&](const Shapes& shapes) {
                 shapes.Polygon(corners, glm::cross(corners[1] - corners[0],
                                                    corners[2] - corners[0]));
               })
          .object_id = i + 1;
    }
  }

  // Möller and Trumbore's test on every triangle: the id and depth of the hit.
  std::pair<uint32_t, double> Cast(const Vec3& eye_m, const Vec3& ray) const {
    std::pair<uint32_t, double> nearest(0, 1000);
    for (uint32_t i = 0; i < triangles.size(); ++i) {
      const Vec3 ab = triangles[i][1] - triangles[i][0];
      const Vec3 ac = triangles[i][2] - triangles[i][0];
      const Vec3 from_a = eye_m - triangles[i][0];
      const double determinant = glm::dot(ab, glm::cross(ray, ac));
      if (determinant < 0 && i % 2 != 0) continue;
      const double u = glm::dot(from_a, glm::cross(ray, ac)) / determinant;
      const double v = glm::dot(ray, glm::cross(from_a, ab)) / determinant;
      const double depth_m = glm::dot(ac, glm::cross(from_a, ab)) / determinant;
      if (u >= 0 && v >= 0 && u + v <= 1 && depth_m > 0.05 &&
          depth_m < nearest.second)
        nearest = {i + 1, depth_m};
    }
    return nearest;
  }

  std::vector<std::vector<Vec3>> triangles;
  SceneParts parts;
};

TEST(RasterTest, RandomTrianglesMatchARayCaster) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const Soup soup(seed);
    Random random(seed + 100);
    const auto lens =
        CenteredLens(100 + random.Below(100), 60 + random.Below(60),
                     random.Uniform(20, 150));
    // Just in front of a triangle's middle, so that the near plane cuts it.
    const Vec3 eye_m =
        (soup.triangles[0][0] + soup.triangles[0][1] + soup.triangles[0][2]) /
            3.0 +
        0.03;
    const Transform camera{eye_m, random.Uniform(-80, 80),
                           random.Uniform(0, 360), random.Uniform(0, 360)};
    OnEverySimdTarget([&] {
      const Picture picture = Look(soup.parts, *lens, camera);
      size_t wrong = 0;
      for (size_t i = 0; i < picture.tags.size(); ++i) {
        const auto [id, depth_m] = soup.Cast(eye_m, PixelRay(*lens, camera, i));
        wrong += picture.instances[i] != id ||
                 std::abs(picture.depth_m[i] - depth_m) > 1e-3 * depth_m;
      }
      EXPECT_LE(wrong, picture.tags.size() / 1000) << "seed " << seed;
    });
  }
}

// Its corners look 150 degrees from its axis, so it has every face.
std::shared_ptr<const Lens> Fisheye(int width, int height) {
  const double focal_px = std::hypot(width, height) / 2 / DegToRad(150);
  return MakeLens({.model = LensModel::kEquidistant,
                   .frame = {width, height, focal_px, focal_px, width / 2.0,
                             height / 2.0}})
      .value();
}

TEST(RasterTest, EachPixelOfAFisheyeSeesWhatItsOwnRayMeets) {
  const auto lens = Fisheye(203, 150);
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const Soup soup(seed);
    const Transform camera{{0, 0, 0}, 20.0 * seed, 70, 10};
    const Mat3 to_world = glm::transpose(WorldToOptical(ToPose(camera)));
    OnEverySimdTarget([&] {
      const Picture picture = Look(soup.parts, *lens, camera);
      int wrong = 0;
      for (int i = 0; i < 203 * 150; ++i) {
        const Vec3 ray =
            *lens->Unproject(Vec2(glm::ivec2(i % 203, i / 203)) + 0.5);
        wrong += picture.instances[i] != soup.Cast({}, to_world * ray).first;
      }
      // Taking a neighbouring ray's triangle would miss hundreds.
      EXPECT_LE(wrong, 15) << "seed " << seed;
    });
  }
}

TEST(RasterTest, MoreTrianglesThanAThreadKeepsAreAllDrawn) {
  // A wall of 40,000 triangles in 2,500 instances, two pixels to a square.
  SceneParts parts;
  const MaterialPtr material = Matte(1, Tag::kWall);
  for (uint32_t i = 0; i < 2500; ++i) {
    const Vec3 corner_m(200, i % 25 * 16.0 - 200,
                        198 - std::floor(i / 25.0) * 2);
    AddShape(parts, material, [&](const Shapes& shapes) {
      for (int y_m = 0; y_m < 16; y_m += 2) {
        const Vec3 at_m = corner_m + Vec3(0, y_m, 0);
        shapes.Polygon({at_m, at_m + Vec3(0, 2, 0), at_m + Vec3(0, 2, 2),
                        at_m + Vec3(0, 0, 2)},
                       {-1, 0, 0});
      }
    }).object_id = i + 1;
  }
  const Picture picture = Look(parts, *CenteredLens(400, 400, 90), {});
  for (uint32_t i = 0; i < 400 * 400; ++i)
    ASSERT_EQ(picture.instances[i],
              i < 400 * 200 ? i / 800 * 25 + i % 400 / 16 + 1 : 0)
        << i;
}

TEST(RasterTest, EachSampleIsLentAColourOrShadedAlone) {
  const Scene scene(Soup(1).parts);
  const Scene* const scenes[] = {&scene};
  for (const Sampling sampling : {Sampling::kEdges, Sampling::kAll}) {
    OnEverySimdTarget([&] {
      const auto lens = CenteredLens(333, 222, 100);
      const Visibility seen(
          scenes, *lens, {}, sampling,
          [](const Visibility&, const Tile&, const SlotTable&) {});
      size_t lone = 0;
      for (int cell = 0; cell < seen.cells().count(); ++cell) {
        const CellCoverage coverage = seen.coverage(cell);
        std::vector<int> samples(kCellPixels);
        for (const int32_t place : coverage.lone_places)
          ++samples[place % kCellPixels];
        lone += coverage.lone_places.size();
        for (const Strip& strip : coverage.strips) {
          for (int i = 0; i < kBlockWidth; ++i) {
            const int pixel = strip.first_pixel + i;
            if (pixel % kCellWidth >= seen.cells().Tile(cell).width()) continue;
            for (int32_t counts = strip.counts[i]; counts != 0;
                 counts >>= kLenderBits)
              samples[pixel] += counts % (1 << kLenderBits);
            ASSERT_EQ(samples[pixel], kMaxSamples);
          }
        }
      }
      EXPECT_GT(lone, 0U);
    });
  }
}

TEST(RasterTest, MoreSamplesChangeNoLabelOrDepth) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const auto lens =
        seed % 2 == 0 ? CenteredLens(333, 222, 100) : Fisheye(333, 222);
    const Soup soup(seed);
    const Picture one = Look(soup.parts, *lens, {});
    EXPECT_GT(one.Count(Tag::kStatic), 1000);
    EXPECT_TRUE(one == Look(soup.parts, *lens, {}, Sampling::kEdges));
  }
}

TEST(RasterTest, PaintTwoMillimetresAboveTheRoadNeverFightsIt) {
  SceneParts parts;
  AddGround(parts, Matte(0.1F, Tag::kRoad));
  AddGround(parts, Matte(0.8F, Tag::kRoadLine), {100, 100, 0.002});
  const auto lens = CenteredLens(320, 240, 70);
  for (const Transform& camera : {Transform{{0, 0, 1.7}, -2, 20, 1},
                                  Transform{{0, 0, 400}, -75, 20, 0}}) {
    EXPECT_EQ(Look(parts, *lens, camera).Count(Tag::kRoad), 0);
  }
}

TEST(RasterTest, ACutOutShowsWhatLiesBehindItsHoles) {
  const auto halves = Texture::Generate(
      Texture::Kind::kCutout, 64, [](Vec2f uv) { return Vec4f(uv.x < 0.25F); });
  SceneParts parts;
  // Texture coordinates are in metres, so this is 20 stripes a quarter covered.
  AddShape(parts,
           Share({.tag = Tag::kVegetation, .albedo = halves, .cutout = true}),
           [](const Shapes& shapes) {
             shapes.Polygon(
                 {{10, -10, -10}, {10, 10, -10}, {10, 10, 10}, {10, -10, 10}},
                 {-1, 0, 0});
           });
  AddBox(parts, Matte(1, Tag::kBuilding), {21, 0, 0}, {1, 30, 30});
  const Picture picture = Look(parts, *CenteredLens(320, 320, 90), {});
  EXPECT_EQ(picture.Count(Tag::kVegetation), 320 * 80);
  EXPECT_EQ(picture.Count(Tag::kBuilding), 320 * 240);
}

TEST(RasterTest, ALevelOfDetailIsDrawnOnceItsErrorIsUnderAPixel) {
  SceneParts parts;
  AddBox(parts, Matte(1, Tag::kCar), {}, Vec3(1));
  AddBox(parts, Matte(1, Tag::kTruck), {}, Vec3(1));
  const Model model{
      {parts.models[0]->levels[0], {parts.models[1]->levels[0].mesh, 0.5F}}};
  parts.instances = {{.model = &model}};
  // At 100 pixels a radian, a pixel is 0.5 m at 50 m from the box's face.
  const auto lens = CenteredLens(200, 200, 90);
  EXPECT_EQ(Look(parts, *lens, {{-50.5, 0, 0}}).Count(Tag::kCar), 16);
  EXPECT_EQ(Look(parts, *lens, {{-51.5, 0, 0}}).Count(Tag::kTruck), 16);
}

}  // namespace
}  // namespace roadlens::render

// Images and lenses at the ends of their ranges.

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <vector>

#include "core/random.h"
#include "render/lens/make_lens.h"
#include "render/sensor/labels.h"
#include "tests/render/studio/studio.h"

namespace roadlens::render {
namespace {

// The camera is at the origin, and looks along +x.
struct Shot {
  Shot(const SceneParts& parts, const Lens& lens, Sampling sampling)
      : instances(static_cast<size_t>(lens.width()) * lens.height()),
        depth_m(instances.size()) {
    const Scene scene(parts);
    const Scene* const scenes[] = {&scene};
    const Visibility visibility(
        scenes, lens, {}, sampling,
        [&](const Visibility& seen, const Tile& tile, const SlotTable& slots) {
          WriteLabels(seen, tile, slots,
                      {.instances = instances, .depth_m = depth_m});
        });
  }

  std::vector<uint32_t> instances;
  std::vector<float> depth_m;
};

void AddWall(const std::vector<Vec2>& corners, double depth_m, uint32_t id,
             SceneParts& parts) {
  std::vector<Vec3> corners_m;
  corners_m.reserve(corners.size());
  for (const Vec2& at : corners)
    corners_m.push_back(depth_m * Vec3(1, at.x, -at.y));
  AddShape(parts, Matte(1), [&](const Shapes& shapes) {
    shapes.Polygon(corners_m, {-1, 0, 0});
  }).object_id = id;
}

// How far, in pixels, `point` is inside a triangle; negative outside.
double InsidePx(const std::array<Vec2, 3>& corners, const Vec2& point) {
  const auto cross = [](Vec2 a, Vec2 b) { return a.x * b.y - a.y * b.x; };
  const double side =
      cross(corners[1] - corners[0], corners[2] - corners[0]) > 0 ? 1 : -1;
  double least_px = INFINITY;
  for (int i = 0; i < 3; ++i) {
    const Vec2 along = glm::normalize(corners[(i + 1) % 3] - corners[i]);
    least_px = std::min(least_px, side * cross(along, point - corners[i]));
  }
  return least_px;
}

TEST(ExtremesTest, LongEdgesAreExactInImagesOfAnyShape) {
  constexpr double kSlackPx = 0.02;
  constexpr double kFocalPx = 2000;
  Random random(1);
  for (const auto& [width, height] : {std::pair{1, 1},
                                      {8192, 1},
                                      {1, 8192},
                                      {8191, 5},
                                      {7, 8191},
                                      {131, 67}}) {
    const Pinhole frame{width,    height,      kFocalPx,
                        kFocalPx, width / 2.0, height / 2.0};
    const auto lens = MakeLens({.frame = frame}).value();
    for (int i = 0; i < 12; ++i) {
      // One edge crosses the image, and ends within the guard band or beyond.
      const Vec2 through(random.Uniform(0, width), random.Uniform(0, height));
      const double turn_rad = random.Uniform(0, 2 * kPi);
      const Vec2 along = Vec2(std::cos(turn_rad), std::sin(turn_rad)) *
                         (i % 2 == 0 ? 3900.0 : 30000.0);
      const std::array<Vec2, 3> corners = {through - along, through + along,
                                           through + Vec2(-along.y, along.x)};
      SceneParts parts;
      AddWall({frame.FromPixel(corners[0]), frame.FromPixel(corners[1]),
               frame.FromPixel(corners[2])},
              10, 1, parts);
      OnEverySimdTarget([&] {
        const Shot shot(parts, *lens,
                        i % 4 < 2 ? Sampling::kCenters : Sampling::kEdges);
        for (int at = 0; at < frame.width * frame.height; ++at) {
          const glm::ivec2 pixel(at % frame.width, at / frame.width);
          const double inside_px = InsidePx(corners, Vec2(pixel) + 0.5);
          if (std::abs(inside_px) < kSlackPx) continue;
          ASSERT_NEAR(shot.depth_m[at], inside_px > 0 ? 10 : 1000, 1e-3)
              << frame.width << "x" << frame.height << ", " << i << ", " << at;
        }
      });
    }
  }
}

TEST(ExtremesTest, AFarWallKeepsItsDepthThroughADistortedLens) {
  // The corners' rays are over 1000 m long.
  const auto lens =
      MakeLens({.frame = {80, 60, 60, 60, 40, 30}, .k = {-0.1}}).value();
  SceneParts parts;
  AddWall({{-2, -2}, {2, -2}, {2, 2}, {-2, 2}}, 900, 1, parts);
  for (const float depth_m : Shot(parts, *lens, Sampling::kCenters).depth_m)
    ASSERT_NEAR(depth_m, 900, 0.01);
}

TEST(ExtremesTest, AViewWithMoreMeshletsThanIdsSaysSo) {
  SceneParts parts;
  AddBox(parts, Matte(1), {}, Vec3(1));
  // Only their number is read. A thousand of these would overflow an id.
  Model heavy = *parts.models[0];
  std::vector<Meshlet>& meshlets = heavy.levels[0].mesh.meshlets;
  meshlets.resize(40'000, meshlets[0]);
  parts.instances.clear();
  for (int i = 0; i < 1000; ++i) {
    parts.instances.push_back(
        {.model = &heavy, .placement = {.position_m = {900 - 0.8 * i, 0, 0}}});
  }
  const Scene scene(parts);
  const Scene* const scenes[] = {&scene};
  const auto lens = CenteredLens(64, 64, 90);
  const DrawList list =
      CollectDraws(scenes, FaceView(*lens, lens->faces()[0], {}));
  EXPECT_EQ(list.draws.size(), (1U << 22) / 40'000);
  EXPECT_EQ(list.slot_count, 40'000 * std::ssize(list.draws));
  for (const Draw& draw : list.draws) ASSERT_LT(draw.nearest_m, 200);

  const auto is_overfull = [&](double yaw_deg) {
    return Visibility(scenes, *lens, ToPose({.yaw_deg = yaw_deg}),
                      Sampling::kCenters,
                      [](const Visibility&, const Tile&, const SlotTable&) {})
        .is_overfull();
  };
  EXPECT_TRUE(is_overfull(0));
  EXPECT_FALSE(is_overfull(180));
}

}  // namespace
}  // namespace roadlens::render

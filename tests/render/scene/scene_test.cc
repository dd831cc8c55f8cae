#include "render/scene/scene.h"

#include <gtest/gtest.h>

#include <set>
#include <vector>

#include "core/random.h"
#include "tests/render/studio/studio.h"

namespace roadlens::render {
namespace {

TEST(MeshBuilderTest, KeepsEveryTriangleAndTurnsItTowardItsNormals) {
  // A 30 x 30 m floor of 1800 triangles, wound at random.
  Random random(1);
  MeshBuilder builder;
  const MaterialPtr material = Matte(0.5F);
  const auto at = [](int x, int y) {
    return Vertex{.position_m = Vec3(x, y, 0), .normal = {0, 0, 1}};
  };
  for (int i = 0; i < 900; ++i) {
    const int x = i % 30;
    const int y = i / 30;
    const int flip = random.Below(2);
    builder.AddQuad(material, at(x, y), at(x + flip, y + 1 - flip),
                    at(x + 1, y + 1), at(x + 1 - flip, y + flip));
  }
  builder.AddTriangle(material, at(0, 0), at(1, 1), at(2, 2));
  const Mesh mesh = std::move(builder).Build();

  EXPECT_EQ(mesh.triangle_count, 1800);
  double upward_area_m2 = 0;
  for (const Meshlet& meshlet : mesh.meshlets) {
    EXPECT_LE(meshlet.vertex_count, kMaxMeshletVertices);
    EXPECT_LE(meshlet.triangle_count, kMaxMeshletTriangles);
    for (int i = 0; i < meshlet.triangle_count; ++i) {
      const auto [a, b, c] = mesh.Corners(meshlet, i);
      upward_area_m2 += glm::cross(mesh.Position(b) - mesh.Position(a),
                                   mesh.Position(c) - mesh.Position(a))
                            .z /
                        2;
    }
  }
  EXPECT_DOUBLE_EQ(upward_area_m2, 900);
}

TEST(TextureTest, MipmapsAverageLightRatherThanBytes) {
  const auto stripes =
      Texture::Generate(Texture::Kind::kColor, 8,
                        [](Vec2f uv) { return Vec4f(uv.x < 0.5F ? 0 : 1); });
  // 255 x sqrt(0.5) is 180.
  EXPECT_EQ(stripes->texels()[stripes->level_offsets()[3]] & 255, 180);
}

TEST(TextureTest, FoliageKeepsItsCoverageInMipmaps) {
  const auto leaves =
      Texture::Generate(Texture::Kind::kCutout, 256, [](Vec2f uv) {
        return Vec4f(1, 1, 1,
                     Random(Mix(static_cast<int>(uv.x * 128),
                                static_cast<int>(uv.y * 128)))
                         .Chance(0.3));
      });
  for (const int level : {0, 4, 5}) {
    int covered = 0;
    for (int i = 0; i < 64 * 64; ++i)
      covered +=
          leaves->Covers(Vec2f(glm::ivec2(i % 64, i / 64)) / 64.0F, level);
    EXPECT_NEAR(covered / 4096.0, 0.3, 0.05) << "level " << level;
  }
}

TEST(BoxTreeTest, FindsEveryOverlapAndSkipsMostOfTheRest) {
  Random random(2);
  const auto box = [&](double size_m) {
    const Vec3 low(random.Uniform(0, 1000), random.Uniform(0, 1000), 0);
    return Bounds{low, low + size_m};
  };
  std::vector<Bounds> boxes(2000);
  for (Bounds& bounds : boxes) bounds = box(random.Uniform(1, 20));
  const BoxTree tree(boxes);
  for (int trial = 0; trial < 50; ++trial) {
    const Bounds query = box(60);
    std::set<int> visited;
    tree.Visit([&](const Bounds& bounds) { return bounds.Overlaps(query); },
               [&](int i) { visited.insert(i); });
    for (int i = 0; i < 2000; ++i)
      EXPECT_TRUE(visited.contains(i) || !boxes[i].Overlaps(query));
    EXPECT_LT(visited.size(), 100);
  }
}

TEST(SceneTest, ALampLightsTheBoxAroundItsCone) {
  const Scene scene(
      {.lamps = {
           {.position_m = {0, 0, 8}, .outer_cone_deg = 30, .range_m = 20}}});
  const Bounds& lit_m = scene.LampBounds(0);
  EXPECT_LT(glm::distance(lit_m.min, Vec3(-10, -10, -12)), 1e-6);
  EXPECT_LT(glm::distance(lit_m.max, Vec3(10, 10, 8)), 1e-6);
}

}  // namespace
}  // namespace roadlens::render

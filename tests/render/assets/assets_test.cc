#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>

#include "core/random.h"
#include "render/assets/gltf.h"
#include "tests/render/asset_writer/generated.h"
#include "tests/render/asset_writer/writer.h"

namespace roadlens::render {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kCar[] = "vehicle.test.car";

std::string Checker() {
  return Png(16, 16, [](int x, int y) {
    return glm::ivec4(x * 16, y * 16, 40, (x + y) % 2 * 255);
  });
}

// One textured card, 4 m along x and 2 m along y.
GltfWriter Tile() {
  GltfWriter writer;
  const int material = writer.AddMaterial(Vec3f(1));
  const int texture = writer.AddTexture(Checker());
  writer.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]
             ["index"] = texture;
  writer.AddNode({{material, Card({}, {4, 0, 0}, {0, 2, 0})}});
  return writer;
}

// With one value of its JSON set.
GltfWriter With(const std::string& pointer, const Json& value,
                GltfWriter writer = Tile()) {
  writer.json[Json::json_pointer(pointer)] = value;
  return writer;
}

Gltf Read(const GltfWriter& writer) {
  const TestCache cache;
  cache.Write("a.glb", writer.Glb());
  return ReadGltf(CacheFolder(cache.folder()), "a.glb").value();
}

// The message of the DataLoss that opening the cache gives.
std::string Refusal(TestCache& cache) {
  const absl::Status status = cache.Open().status();
  return absl::IsDataLoss(status) ? static_cast<std::string>(status.message())
                                  : "not refused";
}

std::string Refusal(const std::string& key, const std::string& kind,
                    const std::string& bytes) {
  TestCache cache;
  cache.Bind(key, kind, bytes);
  return Refusal(cache);
}

ActorState Of(const std::string& blueprint) { return {.blueprint = blueprint}; }

TEST(GltfTest, AppliesANodeHierarchyAndSwapsYAndZ) {
  GltfWriter writer = With("/nodes/0/scale", {2, 1, 1});
  // A quarter turn about glTF's y takes x to -z.
  writer.json["nodes"].push_back({{"children", {0}},
                                  {"rotation", {0, M_SQRT1_2, 0, M_SQRT1_2}},
                                  {"translation", {10, 20, 30}}});
  writer.json["scenes"][0]["nodes"] = {1};
  const Gltf gltf = Read(writer);
  Bounds bounds_m;
  for (const Vertex& vertex : gltf.parts.at(0).vertices) {
    bounds_m.Add(vertex.position_m);
    EXPECT_NEAR(vertex.normal.z, 1, 1e-6);
  }
  EXPECT_LT(glm::distance(bounds_m.min, Vec3(10, 22, 20)), 1e-6);
  EXPECT_LT(glm::distance(bounds_m.max, Vec3(12, 30, 20)), 1e-6);
}

TEST(GltfTest, FacesWithoutNormalsKeepTheirFrontInAMirror) {
  for (const int scale : {1, -1}) {
    GltfWriter writer = With("/nodes/0/scale", {scale, 1, 1});
    writer.json["meshes"][0]["primitives"][0]["attributes"].erase("NORMAL");
    EXPECT_EQ(Read(writer).parts.at(0).vertices[0].normal, Vec3f(0, 0, 1));
  }
}

TEST(GltfTest, TransformsTextureCoordinates) {
  const Gltf gltf = Read(With(
      "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/"
      "KHR_texture_transform",
      {{"offset", {0.5, 0.25}}, {"rotation", kPi / 2}, {"scale", {2, 3}}}));
  // (1, 1) scales to (2, 3), and turns to (3, -2).
  for (const Vertex& vertex : gltf.parts.at(0).vertices) {
    if (vertex.position_m != Vec3(4, 2, 0)) continue;
    EXPECT_LT(glm::distance(vertex.uv, Vec2f(3.5F, -1.75F)), 1e-5);
    return;
  }
  FAIL() << "the far corner is missing";
}

TEST(GltfTest, ReadsMasksSidesAndMetalRoughnessTextures) {
  GltfWriter writer = Tile();
  const int finish = writer.AddTexture(
      Png(2, 2, [](int, int) { return glm::ivec4(0, 51, 204, 255); }));
  const int normals = writer.AddTexture(
      Png(2, 2, [](int, int) { return glm::ivec4(128, 204, 230, 255); }));
  Json& given = writer.json["materials"][0];
  given.update(
      {{"alphaMode", "MASK"}, {"doubleSided", true}, {"name", "leaf"}});
  given["pbrMetallicRoughness"]["metallicRoughnessTexture"]["index"] = finish;
  given["normalTexture"]["index"] = normals;
  TestCache cache;
  cache.Bind(kCar, "model", writer.Glb());
  const Material material = *cache.Open().value()->ActorMaterials().at(0);
  EXPECT_EQ(material.name, "vehicle.test.car/leaf");
  EXPECT_TRUE(material.cutout && material.double_sided);
  EXPECT_FALSE(material.albedo->Covers({0.03F, 0.03F}, 0));
  EXPECT_TRUE(material.albedo->Covers({0.09F, 0.03F}, 0));
  // 0.6 up the image is -0.6 along v.
  std::array<uint8_t, 4> relief;
  std::memcpy(relief.data(), material.relief->texels(), relief.size());
  EXPECT_THAT(relief, ElementsAre(128, 51, 51, 204));
}

TEST(GltfTest, ReadsAGltfWithFilesBesideAndAboveIt) {
  GltfWriter writer = With("/buffers/0/uri", "car%20parts.bin");
  writer.json["images"][0] = {{"uri", "../shared/paint.png"}};
  TestCache cache;
  cache.Bind(kCar, "model", "")["files"][0]["path"] = "car/car.gltf";
  cache.Write("car/car.gltf", writer.json.dump());
  cache.Write("car/car parts.bin", writer.buffer);
  cache.Write("shared/paint.png", Checker());
  EXPECT_EQ(cache.Open().value()->ActorMaterials().at(0)->albedo->size(), 16);
}

TEST(GltfTest, APlusInANameAndAnUnusedImageOfAnotherTypeAreFine) {
  GltfWriter writer = With("/buffers/0/uri", "car+van%20parts.bin");
  writer.json["images"].push_back({{"uri", "data:image/webp;base64,AAAA"}});
  TestCache cache;
  cache.Bind(kCar, "model", "")["files"][0]["path"] = "car.gltf";
  cache.Write("car.gltf", writer.json.dump());
  cache.Write("car+van parts.bin", writer.buffer);
  EXPECT_EQ(cache.Open().value()->ActorMaterials().at(0)->albedo->size(), 16);
}

TEST(GltfTest, ANearlyOpaqueBlendedTextureIsStillCutOut) {
  GltfWriter writer = With("/materials/0/alphaMode", "BLEND");
  writer.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = {
      1, 1, 1, 0.8};
  const Gltf gltf = Read(writer);
  EXPECT_TRUE(gltf.surfaces.at(0).material.cutout);
  EXPECT_FLOAT_EQ(gltf.surfaces.at(0).alpha_cutoff, 0.625F);
}

TEST(GltfTest, DamageIsRefusedByName) {
  const std::string primitive = "/meshes/0/primitives/0";
  const std::tuple<std::string, Json, std::string> cases[] = {
      {"/extensionsRequired", {"KHR_draco_mesh_compression"}, "KHR_draco_mesh"},
      {"/nodes/0/children", {0}, "node 0 is in a cycle"},
      {"/nodes/0/children", {7}, "node 7 is out of range"},
      {"/nodes/0/mesh", 3, "mesh 3 is out of range"},
      {"/nodes/0/translation", {1e300, 0, 0}, "huge"},
      {"/scene", 2, "scene 2 is out of range"},
      {primitive + "/mode", 9, "mode 9 is out of range"},
      {primitive + "/material", 1, "material 1 is out of range"},
      {primitive + "/attributes/NORMAL", 99, "accessor 99 is out of range"},
      {primitive + "/indices", 99, "accessor"},
      {primitive + "/indices", "4", "/meshes/0/primitives/0/indices"},
      {primitive + "/indices", 4.5, "expected a whole number"},
      {primitive + "/indices", (int64_t{1} << 32) + 4, "below 2^31"},
      {primitive + "/attributes/POSITION", true, "attributes/POSITION"},
      {"/nodes/0/scale", {2, 2}, "an array of 3 numbers"},
      {"/accessors/1/byteOffset", -12, "/accessors/1/byteOffset"},
      {"/materials/0/doubleSided", "true", "expected a boolean"},
      {"/accessors/0/type", "SCALAR", "for POSITION; expected a VEC3"},
      {"/accessors/1/type", "MAT2", "for NORMAL; expected a VEC3"},
      {"/accessors/2/type", "VEC2", "for COLOR_0"},
      {"/accessors/3/type", "SCALAR", "for TEXCOORD_0"},
      {"/accessors/4/type", "VEC2", "for indices"},
      {"/accessors/4/componentType", 5126, "for indices"},
      {"/accessors/4/normalized", true, "for indices"},
      {"/accessors/0/count", 3, "vertex 3 is out of range"},
      {"/accessors/0/count", 5, "accessor 0 is empty or runs past"},
      {"/accessors/0/count", uint64_t{1} << 62, "runs past"},
      {"/accessors/0/byteOffset", ~uint64_t{0} - 3, "runs past"},
      {"/accessors/0/bufferView", 9, "buffer view 9 is out of range"},
      {"/accessors/1/count", 2, "NORMAL has 2 values"},
      {"/bufferViews/0/byteLength", 1 << 30, "view 0 runs past"},
      {"/bufferViews/1/byteOffset", 1 << 30, "view 1 runs past"},
      {"/bufferViews/1/buffer", 1, "buffer 1 is out of range"},
      {"/textures/0/source", 4, "image 4 is out of range"},
      {"/textures/0/sampler", 4, "sampler 4 is out of range"},
      {"/scenes/0/extras/carla_lamps", {1, 2}, "three a lamp"},
      {"/scenes/0/nodes", Json::array(), "no triangles"},
      {"/extras", Json::parse(std::string(200, '[') + std::string(200, ']')),
       "nests too deeply"}};
  for (const auto& [pointer, value, message] : cases) {
    EXPECT_THAT(Refusal(kCar, "model", With(pointer, value).Glb()),
                AllOf(HasSubstr(kCar), HasSubstr(message)))
        << pointer;
  }
}

TEST(GltfTest, RandomDamageLoadsOrIsRefused) {
  const std::string whole = Tile().Glb();
  Random random(1);
  int refused = 0;
  for (int i = 0; i < 300; ++i) {
    std::string bytes = whole;
    char& byte = bytes[random.Below(static_cast<int>(bytes.size()))];
    byte = static_cast<char>(i % 2 == 0 ? '0' + random.Below(10)
                                        : random.Below(256));
    TestCache cache;
    cache.Bind(kCar, "model", bytes);
    const absl::Status status = cache.Open().status();
    ASSERT_TRUE(status.ok() || absl::IsDataLoss(status)) << status;
    refused += status.ok() ? 0 : 1;
  }
  EXPECT_GT(refused, 50);
}

TEST(FilesTest, EveryTruncationIsRefused) {
  const std::string sky =
      Radiance(16, 8, [](int x, int y) { return Vec3f(x + 1, y + 1, 1); });
  const std::tuple<const char*, const char*, std::string> files[] = {
      {kCar, "model", Tile().Glb()},
      {"surface.road", "texture_set", Checker()},
      {"sky.clear", "hdri", sky}};
  for (const auto& [key, kind, whole] : files) {
    EXPECT_EQ(Refusal(key, kind, whole), "not refused");
    for (size_t size = 0; size + 4 < whole.size(); size += 7) {
      EXPECT_THAT(Refusal(key, kind, whole.substr(0, size)), HasSubstr(key))
          << size;
    }
  }
}

TEST(FilesTest, OversizedImagesAreRefusedFromTheirHeaders) {
  std::string png = Checker();
  png.replace(16, 8, std::string("\0\0\x23\x28\0\0\x23\x28", 8));
  EXPECT_THAT(Refusal("surface.road", "texture_set", png),
              AllOf(HasSubstr("surface.road"), HasSubstr("9000 x 9000")));
  EXPECT_THAT(Refusal("sky.clear", "hdri",
                      "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 9 +X 70000\n"),
              HasSubstr("70000 x 9"));
}

TEST(FilesTest, NoPathLeavesTheCache) {
  TestCache cache;
  cache.Write("../outside.png", Checker());
  const std::string outside = cache.folder().parent_path() / "outside.png";
  std::filesystem::create_symlink(outside, cache.folder() / "link.png");
  cache.Bind(kCar, "model", "");
  for (const char* uri : {"../outside.png", "%2e%2e/outside.png", "link.png",
                          "a/../../outside.png", outside.c_str()}) {
    for (const char* user : {"/images/0", "/buffers/0"}) {
      cache.Write(kCar, With(user, {{"uri", uri}, {"byteLength", 4}}).Glb());
      EXPECT_THAT(Refusal(cache),
                  AllOf(HasSubstr(kCar), HasSubstr("leaves the cache")))
          << uri;
    }
  }
  for (const char* path : {"../outside.png", "link.png", outside.c_str(), ""}) {
    cache.manifest["entries"][0]["files"][0]["path"] = path;
    EXPECT_THAT(Refusal(cache), HasSubstr("the cache")) << path;
  }
}

TEST(ManifestTest, AMistakeIsNamed) {
  const std::tuple<std::string, Json, std::string> cases[] = {
      {"/format", 2, "format is 2; expected 1"},
      {"/entries/0/kind", "mesh", R"(kind is "mesh")"},
      {"/entries/0/license", "GPL", R"(license is "GPL")"},
      {"/entries/0/author", nullptr, "author is missing"},
      {"/entries/0/forward", "+y", R"(forward is "+y")"},
      {"/entries/0/files/0/role", "support", "no file has the role model"},
      {"/entries/1/tile_meters", 0, "tile_meters"},
      {"/entries/1/id", kCar, "one that no other entry has"},
      {"/bindings/tree", "oak", R"(binding "tree" is "oak")"},
      {"/bindings/static.*", "surface.road", "of the kind model"},
      {"/bindings/sky.night", kCar, "of the kind hdri"}};
  for (const auto& [pointer, value, message] : cases) {
    TestCache cache;
    cache.Bind(kCar, "model", Tile().Glb());
    cache.Bind("surface.road", "texture_set", Checker());
    cache.manifest[Json::json_pointer(pointer)] = value;
    EXPECT_THAT(Refusal(cache),
                AllOf(HasSubstr("manifest.json"), HasSubstr(message)));
  }
}

TEST(RegistryTest, ReadsWhatAnArchiveExtractsAndNotTheArchive) {
  TestCache cache;
  cache.Bind("surface.road", "texture_set", Checker())["files"] =
      Json::parse(R"([
      {"role": "archive", "path": "gone.zip", "extract": [
          {"role": "albedo", "member": "a.png", "path": "surface.road"}]}])");
  EXPECT_NE(cache.Open().value()->Textures({"surface.road"}), nullptr);
}

TEST(RegistryTest, AnExactIdEvenANullOneBeatsTheWildcard) {
  TestCache cache;
  cache.Bind(kCar, "model", Tile().Glb());
  cache.Bind("vehicle.*", "model", Tile().Glb());
  cache.manifest["bindings"]["vehicle.plain"] = nullptr;
  const auto assets = cache.Open().value();
  const Model* any = assets->ModelFor(Of("vehicle.other"));
  ASSERT_NE(any, nullptr);
  EXPECT_NE(assets->ModelFor(Of(kCar)), any);
  EXPECT_NE(assets->ModelFor(Of(kCar)), nullptr);
  EXPECT_EQ(assets->ModelFor(Of("vehicle.plain")), nullptr);
  EXPECT_EQ(assets->ModelFor(Of("walker.pedestrian.0001")), nullptr);
  // The two files hold the same image.
  const std::vector<MaterialPtr> materials = assets->ActorMaterials();
  EXPECT_EQ(materials.at(0)->albedo, materials.at(1)->albedo);
}

TEST(RegistryTest, AnActorIsBoundByIdThenByClassThenByWildcard) {
  using enum ActorClass;
  TestCache cache;
  for (const char* key :
       {kCar, "vehicle.bus", "vehicle.*", "walker.*", "static.*"})
    cache.Bind(key, "model", Tile().Glb());
  cache.manifest["bindings"]["vehicle.bicycle"] = nullptr;
  const auto assets = cache.Open().value();
  const std::tuple<const char*, ActorClass, std::string> cases[] = {
      {kCar, kBus, kCar},
      {"vehicle.mitsubishi.fusorosa", kBus, "vehicle.bus"},
      {"", kBus, "vehicle.bus"},
      {"", kSedan, "vehicle.*"},
      {"my_taxi", kSedan, "vehicle.*"},
      {"", kBicycle, ""},
      {"", kWalker, "walker.*"},
      {"", kProp, "static.*"},
      {"traffic.cone", kProp, ""}};
  for (const auto& [blueprint, actor_class, entry] : cases) {
    const Model* model =
        assets->ModelFor({.actor_class = actor_class, .blueprint = blueprint});
    EXPECT_EQ(model ? model->levels[0].mesh.materials[0]->name : "/0",
              entry + "/0");
  }
}

TEST(RegistryTest, WhatIsUnboundOrAbsentFallsBackWithOneLine) {
  TestCache cache;
  cache.Bind(kCar, "model", Tile().Glb())["files"].push_back(
      {{"role", "support"}, {"path", "gone.bin"}});
  const auto assets = cache.Open().value();
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(assets->ModelFor(Of(kCar)), nullptr);
    EXPECT_EQ(assets->PackageFor("Town02").value(), nullptr);
  }
  EXPECT_THAT(*cache.log,
              ElementsAre(AllOf(HasSubstr(kCar), HasSubstr("gone.bin")),
                          HasSubstr("town.Town02")));
}

TEST(RegistryTest, TheWeatherPicksTheSkyAndImagesOweWhatTheyUse) {
  TestCache cache;
  const std::string sky = Radiance(8, 4, [](int, int) { return Vec3f(1); });
  for (const char* key :
       {"sky.night", "sky.overcast", "sky.low_sun", "sky.clear"})
    cache.Bind(key, "hdri", sky);
  cache.Bind(kCar, "model", Tile().Glb());
  cache.Bind("walker.*", "model", Tile().Glb())["license"] = "CC0-1.0";
  cache.Bind("surface.road", "texture_set", Checker());
  cache.Bind("town.T", "town", Tile().Glb());
  const auto assets = cache.Open().value();
  const auto owed = [&](const char* package, const Snapshot& snapshot,
                        bool rgb) {
    std::vector<std::string> ids;
    for (const Credit* credit : assets->CreditsFor(package, snapshot, rgb))
      ids.push_back(credit->id);
    return ids;
  };
  for (const auto& [cloudiness, altitude_deg, key] :
       {std::tuple{100., -1., "sky.night"},
        {60, 0, "sky.overcast"},
        {59, 24, "sky.low_sun"},
        {59, 25, "sky.clear"}}) {
    const Weather weather{.cloudiness = cloudiness,
                          .sun_altitude_deg = altitude_deg};
    EXPECT_THAT(owed("T", {.weather = weather}, true),
                ElementsAre(key, "town.T"));
  }
  const Snapshot busy{.actors = {Of(kCar), Of(kCar), Of("walker.a")}};
  EXPECT_THAT(owed("", busy, true),
              ElementsAre("sky.clear", "surface.road", kCar));
  EXPECT_THAT(owed("", busy, false), ElementsAre(kCar));
}

TEST(ModelTest, TheForwardAxisBecomesX) {
  // The lamp is at the end of +x, and then of each of the other axes.
  for (const auto& [forward, nose] : {std::pair{"+x", Vec3(1, 0, 0)},
                                      {"-x", {-1, 0, 0}},
                                      {"+z", {0, 1, 0}},
                                      {"-z", {0, -1, 0}}}) {
    GltfWriter writer;
    const int lamp = writer.AddMaterial(Vec3f(1), "heads");
    const int body = writer.AddMaterial(Vec3f(1));
    writer.AddNode({{lamp, Cuboid(nose * 4.0 - 1.0, nose * 4.0 + 1.0)},
                    {body, Cuboid(Vec3(-1), Vec3(1))}});
    TestCache cache;
    cache.Bind(kCar, "model", writer.Glb())["forward"] = forward;
    const auto assets = cache.Open().value();
    const Mesh& mesh = assets->ModelFor(Of(kCar))->levels[0].mesh;
    ASSERT_EQ(mesh.meshlets[0].material->glow, Glow::kHeadLamp);
    EXPECT_NEAR(mesh.meshlet_center_m[0][0], 1.0 / 3, 1e-4) << forward;
  }
}

TEST(ModelTest, LevelsShedTrianglesAndKeepTheShape) {
  TestCache cache;
  cache.Bind(kCar, "model", DenseCar());
  const auto assets = cache.Open().value();
  const std::vector<Model::Level>& levels = assets->ModelFor(Of(kCar))->levels;
  EXPECT_GE(levels.front().mesh.triangle_count, 35'000);
  EXPECT_LT(levels.back().mesh.triangle_count, 1000);
  for (const Model::Level& level : levels) {
    EXPECT_LE(
        glm::distance(level.mesh.bounds_m.max, levels[0].mesh.bounds_m.max),
        2 * level.error_m);
  }
}

TEST(ModelTest, DistantFoliageKeepsItsArea) {
  GltfWriter writer = With("/materials/0/alphaMode", "MASK");
  writer.json["scenes"][0]["nodes"].clear();
  std::vector<Vertex> leaves;
  Random random(2);
  for (int i = 0; i < 5000; ++i) {
    const Vec3 at_m(random.Uniform(0, 10), random.Uniform(0, 10), i % 2 * 10);
    for (const Vertex& corner : Card(at_m, {0.1, 0, 0}, {0, 0.1, 0}))
      leaves.push_back(corner);
  }
  writer.AddNode({{0, leaves}});
  TestCache cache;
  cache.Bind("tree", "model", writer.Glb());
  const auto assets = cache.Open().value();
  const Mesh& far = assets->Tree()->levels.back().mesh;
  double area = 0;
  for (const Meshlet& meshlet : far.meshlets) {
    for (int i = 0; i < meshlet.triangle_count; ++i) {
      const auto [a, b, c] = far.Corners(meshlet, i);
      area += glm::length(glm::cross(far.Position(b) - far.Position(a),
                                     far.Position(c) - far.Position(a))) /
              2;
    }
  }
  EXPECT_LT(far.triangle_count, 100);
  EXPECT_NEAR(area, 50 / (10.1 * 10.1), 0.02);
}

}  // namespace
}  // namespace roadlens::render

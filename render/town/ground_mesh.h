#ifndef ROADLENS_RENDER_TOWN_GROUND_MESH_H_
#define ROADLENS_RENDER_TOWN_GROUND_MESH_H_

#include <array>
#include <utility>

#include "absl/functional/function_ref.h"
#include "render/scene/mesh_builder.h"
#include "render/scene/scene.h"
#include "render/scene/shapes.h"
#include "render/town/palette.h"

namespace roadlens::render {

// Draws part of a town's ground, given in the world frame.
class GroundMesh {
 public:
  // `origin_m` is in whole metres, and near all that will be drawn.
  GroundMesh(const Vec3& origin_m, const Palette& palette)
      : mesh_(origin_m),
        palette_(palette),
        origin_m_(origin_m),
        uv_origin_m_(glm::round(Vec2(origin_m) / kUvPeriodM) * kUvPeriodM) {}

  // Every texture and variation map repeats within this distance.
  static constexpr double kUvPeriodM = 64 * kGroundTileM;

  const Palette& palette() const { return palette_; }
  MeshBuilder& mesh() { return mesh_; }

  // A vertex textured by its place in plan, so that overlaps do not show.
  Vertex At(const Vec3& point_m, Vec3f normal, Vec3f color = Vec3f(1)) const {
    return {point_m, normal,
            Vec2f((Vec2(point_m) - uv_origin_m_) / kGroundTileM), color};
  }
  Vertex Grass(const Vec3& point_m, Vec3f normal) const;
  // A quad of such vertices that faces up.
  void Lay(const MaterialPtr& material, const std::array<Vec3, 4>& corners_m,
           Vec3f color = Vec3f(1)) {
    const Vec3f up = UpwardNormal(corners_m);
    mesh_.AddQuad(material, At(corners_m[0], up, color),
                  At(corners_m[1], up, color), At(corners_m[2], up, color),
                  At(corners_m[3], up, color));
  }
  void LayGrass(const std::array<Vec3, 4>& corners_m) {
    const Vec3f up = UpwardNormal(corners_m);
    mesh_.AddQuad(palette_.grass, Grass(corners_m[0], up),
                  Grass(corners_m[1], up), Grass(corners_m[2], up),
                  Grass(corners_m[3], up));
  }
  // A flat quad textured in metres, which shows the side nearer `facing`.
  void Build(const MaterialPtr& material, const std::array<Vec3, 4>& corners_m,
             const Vec3& facing, Vec3f color) {
    // Relative to the origin, so that uv stays small.
    Shapes(mesh_, material, color)
        .Moved(origin_m_)
        .Polygon({corners_m[0] - origin_m_, corners_m[1] - origin_m_,
                  corners_m[2] - origin_m_, corners_m[3] - origin_m_},
                 facing);
  }

  static Vec3f UpwardNormal(const std::array<Vec3, 4>& corners_m) {
    const Vec3 normal =
        glm::cross(corners_m[2] - corners_m[0], corners_m[3] - corners_m[1]);
    if (normal.z == 0) return {0, 0, 1};
    return Vec3f(glm::normalize(normal.z > 0 ? normal : -normal));
  }

  Mesh Finish() && { return std::move(mesh_).Build(); }

 private:
  MeshBuilder mesh_;
  const Palette& palette_;
  Vec3 origin_m_;
  Vec2 uv_origin_m_;
};

// Draws `count` chunks of ground in parallel, and adds an instance of each.
void AddGround(int count, absl::FunctionRef<Vec3(int chunk)> origin_m,
               absl::FunctionRef<Model(int chunk, const Vec3& origin_m)> draw,
               SceneParts& parts);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_GROUND_MESH_H_

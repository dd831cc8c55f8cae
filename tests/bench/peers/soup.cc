#include "tests/bench/peers/soup.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "render/actors/actors.h"

namespace roadlens::bench {
namespace {

using render::Draw;
using render::Meshlet;

// Whether all of a meshlet's box is beyond one side of the frustum.
bool IsOutside(const Draw& draw, size_t meshlet, const render::View& view) {
  const render::Mesh& mesh = *draw.mesh;
  const render::Placement& placement = draw.instance->placement;
  const render::Pinhole& pinhole = view.pinhole;
  unsigned beyond = ~0U;
  for (int corner = 0; corner < 8; ++corner) {
    Vec3f local_m;
    for (int axis = 0; axis < 3; ++axis) {
      const float sign = (corner >> axis & 1) != 0 ? 1 : -1;
      local_m[axis] = mesh.meshlet_center_m[axis][meshlet] +
                      sign * mesh.meshlet_extent_m[axis][meshlet];
    }
    const Vec3 seen_m =
        view.world_to_view *
        (Vec3(placement.basis * local_m) + placement.position_m - view.eye_m);
    const double w = view.orthographic ? 1 : seen_m.z;
    const double x = pinhole.fx * seen_m.x + pinhole.cx * w;
    const double y = pinhole.fy * seen_m.y + pinhole.cy * w;
    beyond &= (x < 0) | (x > pinhole.width * w) << 1 | (y < 0) << 2 |
              (y > pinhole.height * w) << 3 | (w < render::kNearM) << 4 |
              (w > render::kFarM) << 5;
  }
  return beyond != 0;
}

Soup::Batch& BatchFor(const Draw& draw, const Meshlet& meshlet, SoupUse use,
                      Soup& soup) {
  const render::Material& material = *meshlet.material;
  const bool color = use == SoupUse::kColor;
  const Soup::Batch wanted{
      .double_sided = material.double_sided,
      .cutout = material.cutout,
      .texture = color || material.cutout ? material.albedo.get() : nullptr,
      .level = material.cutout && !color ? CutoutLevel(draw, meshlet) : 0};
  const auto state = [](const Soup::Batch& batch) {
    return std::tie(batch.double_sided, batch.cutout, batch.texture,
                    batch.level);
  };
  const auto found = std::ranges::find(soup.batches, state(wanted), state);
  return found != soup.batches.end() ? *found
                                     : soup.batches.emplace_back(wanted);
}

void AddMeshlet(const Draw& draw, const Meshlet& meshlet, SoupUse use,
                Soup& soup) {
  const render::Instance& instance = *draw.instance;
  const render::Material& material = *meshlet.material;
  const Mat3 basis(instance.placement.basis);
  const Vec3 origin_m = instance.placement.position_m - soup.view.eye_m;
  const Vec3f color =
      material.base_color *
      (material.tint < 0 ? Vec3f(1) : instance.tints[material.tint]);
  const uint32_t shift = soup.positions_m.size() - meshlet.first_vertex;
  for (uint32_t i = 0; i < meshlet.vertex_count; ++i) {
    const uint32_t index = meshlet.first_vertex + i;
    const auto& [uv, normal, tone] = draw.mesh->vertices[index];
    soup.positions_m.emplace_back(basis * Vec3(draw.mesh->Position(index)) +
                                  origin_m);
    soup.attributes.push_back(
        {uv, glm::normalize(basis * Vec3(normal[0], normal[1], normal[2])),
         color * Vec3f(tone[0], tone[1], tone[2]) / 255.0F});
    soup.tags.push_back(material.tag == Tag::kUnlabeled ? instance.tag
                                                        : material.tag);
  }
  Soup::Batch& batch = BatchFor(draw, meshlet, use, soup);
  for (int i = 0; i < meshlet.triangle_count; ++i) {
    const auto [a, b, c] = draw.mesh->Corners(meshlet, i);
    batch.triangles.push_back({a + shift, b + shift, c + shift});
  }
}

}  // namespace

int64_t Soup::TriangleCount() const {
  int64_t count = 0;
  for (const Batch& batch : batches) count += std::ssize(batch.triangles);
  return count;
}

Soup MakeSoup(const render::Scene& town, const Snapshot& snapshot,
              const render::View& view, SoupUse use) {
  const render::Scene actors = render::BuildActorScene(snapshot);
  const render::Scene* const scenes[] = {&town, &actors};
  Soup soup{.view = view};
  for (const Draw& draw : CollectDraws(scenes, view).draws) {
    for (size_t i = 0; i < draw.mesh->meshlets.size(); ++i) {
      const Meshlet& meshlet = draw.mesh->meshlets[i];
      if (view.orthographic && !meshlet.material->casts_shadow) continue;
      if (!IsOutside(draw, i, view)) AddMeshlet(draw, meshlet, use, soup);
    }
  }
  std::ranges::stable_sort(soup.batches, {}, &Soup::Batch::cutout);
  return soup;
}

double Agreement(const Labels& a, const Labels& b) {
  int64_t same = 0;
  for (size_t i = 0; i < a.tags.size(); ++i) {
    same += a.tags[i] == b.tags[i] &&
            std::abs(a.depth_m[i] - b.depth_m[i]) <= 1e-3 * a.depth_m[i];
  }
  return static_cast<double>(same) / static_cast<double>(a.tags.size());
}

}  // namespace roadlens::bench

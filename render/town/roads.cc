#include "render/town/roads.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/cancel.h"

namespace roadlens::render {
namespace {

constexpr double kChunkM = 48;
// The far level also leaves out posts and the shape of rails.
constexpr double kFarErrorM = kSpanErrorM + 0.05;

struct Chunk {
  Vec3 origin_m;
  std::vector<const Span*> spans;
  std::vector<const Decal*> decals;
};

std::vector<Chunk> GatherChunks(const RoadLayout& layout,
                                const std::vector<Decal>& decals) {
  std::vector<Chunk> chunks;
  std::map<std::pair<Cell, double>, size_t> indices;
  const auto chunk_at = [&](const Vec3& at_m) -> Chunk& {
    CancellationPoint();
    const Cell cell = CellAt(at_m, kChunkM);
    const double z_m = std::round(at_m.z / kChunkM) * kChunkM;
    const auto [entry, fresh] = indices.try_emplace({cell, z_m}, chunks.size());
    if (fresh) chunks.push_back({{CornerOf(cell, kChunkM) + kChunkM / 2, z_m}});
    return chunks[entry->second];
  };
  for (const Span& span : layout.spans) {
    chunk_at(span.Middle()).spans.push_back(&span);
  }
  for (const Decal& decal : decals) {
    chunk_at({decal.area.front(), decal.z_m}).decals.push_back(&decal);
  }
  return chunks;
}

Model DrawChunk(const Site& site, const Chunk& chunk, const Claims& barriers) {
  RoadMeshes meshes{{chunk.origin_m, site.palette},
                    {chunk.origin_m, site.palette}};
  // Paint goes first, then the road, so that each hides what is drawn next.
  for (const Decal* decal : chunk.decals) {
    Drape(site, *decal, Fit::kClose, meshes.near);
    Drape(site, *decal, Fit::kLoose, meshes.far);
  }
  for (const Span* span : chunk.spans) {
    DrawLaneMarks(site, *span, meshes);
    DrawSurface(site, *span, meshes);
    if (span->in_tunnel) {
      DrawTunnel(site, *span, meshes);
    } else {
      DrawFlanks(site, *span, barriers, meshes);
    }
  }
  Model model;
  model.levels.push_back({std::move(meshes.near).Finish()});
  model.levels.push_back({std::move(meshes.far).Finish(),
                          static_cast<float>(std::max(
                              kFarErrorM, site.settings.mesh_tolerance_m))});
  return model;
}

}  // namespace

void AddRoads(const Site& site, const std::vector<Decal>& decals,
              const Claims& barriers, SceneParts& parts) {
  const std::vector<Chunk> chunks = GatherChunks(site.layout, decals);
  AddGround(
      static_cast<int>(chunks.size()),
      [&](int i) { return chunks[i].origin_m; },
      [&](int i, const Vec3&) { return DrawChunk(site, chunks[i], barriers); },
      parts);
}

void Sweep(GroundMesh& mesh, const MaterialPtr& material, Vec3f color,
           Border border, const Station& from, const Station& to,
           std::initializer_list<Vec2> profile_m) {
  for (const Vec2* at = profile_m.begin(); at + 1 != profile_m.end(); ++at) {
    const Vec2 step_m = at[1] - at[0];
    mesh.Build(material,
               {border.At(from, at[0]), border.At(to, at[0]),
                border.At(to, at[1]), border.At(from, at[1])},
               {-step_m.y * from.Outward(border.side), step_m.x}, color);
  }
}

void Extrude(const MaterialPtr& material, Vec3f color, const Span& span,
             Border border, const std::array<Vec2, 4>& profile_m,
             RoadMeshes& meshes) {
  meshes.ForEachSegment(
      span, [&](GroundMesh& mesh, const Station& from, const Station& to) {
        Sweep(mesh, material, color, border, from, to,
              {profile_m[0], profile_m[1], profile_m[2], profile_m[3]});
      });
  for (const auto& [end, out] : span.Ends()) {
    meshes.near.Build(
        material,
        {border.At(end, profile_m[0]), border.At(end, profile_m[1]),
         border.At(end, profile_m[2]), border.At(end, profile_m[3])},
        out, color);
  }
}

bool IsClear(const Site& site, const Span& span, Border border, double inner_m,
             double outer_m, uint8_t pavings) {
  for (size_t i = 1; i < span.stations.size(); ++i) {
    const Station& to = span.stations[i];
    if (site.pavement.Touches(
            border.Strip(span.stations[i - 1], to, inner_m, outer_m),
            PatchFilter::Near(pavings, border.At(to).z))) {
      return false;
    }
  }
  return true;
}

}  // namespace roadlens::render

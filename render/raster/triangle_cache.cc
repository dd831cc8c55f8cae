#include "render/raster/triangle_cache.h"

#include <algorithm>

#include "core/random.h"

namespace roadlens::render {
namespace {

// Ground of one material is one surface across chunks; anything else differs
// between instances. Depends on no address, so that pictures repeat.
int32_t SurfaceKey(const Draw& draw, const Material& material) {
  const auto& materials = draw.mesh->materials;
  const uint64_t owner =
      material.wetting == Wetting::kNone
          ? Mix(draw.instance_index, draw.instance->object_id)
          : 0;
  uint64_t kind = static_cast<uint64_t>(material.tag);
  if (owner != 0) {
    while (materials[kind % materials.size()].get() != &material) ++kind;
  }
  return static_cast<int32_t>(Mix(owner + kind)) | 1;
}

SlotTable::Row DescribeSlot(const Draw& draw, int draw_number, int index) {
  const auto tag_of = [&](const Material& source) {
    const Tag tag = draw.scene->Resolve(source).tag;
    return tag == Tag::kUnlabeled ? draw.instance->tag : tag;
  };
  const Mesh& mesh = *draw.mesh;
  const Material& material = *mesh.meshlets[index].material;
  const Tag tag = tag_of(material);
  constexpr size_t kFewMaterials = 12;
  const bool has_one_tag =
      mesh.materials.size() <= kFewMaterials &&
      std::ranges::all_of(mesh.materials, [&](const MaterialPtr& other) {
        return tag_of(*other) == tag;
      });
  const auto count = static_cast<int32_t>(mesh.meshlets.size());
  return {draw_number,
          static_cast<int32_t>(tag),
          static_cast<int32_t>(draw.instance->object_id),
          SurfaceKey(draw, material),
          (draw.first_slot + (has_one_tag ? 0 : index)) << kTriangleBits,
          (draw.first_slot + (has_one_tag ? count : index + 1))
              << kTriangleBits};
}

}  // namespace

TriangleCache::TriangleCache() : buffer_(AcquireBuffer(sizeof(Store))) {
  store().slots.fill(-1);
}

const ReadyMeshlet& TriangleCache::Add(const RasterJob& job, int draw_index,
                                       int index, SlotTable* slots) {
  const Draw& draw = job.draws[draw_index];
  const int32_t slot = draw.first_slot + index;
  store().slots[slot % kMeshlets] = slot;
  ReadyMeshlet& ready = store().meshlets[slot % kMeshlets] = {.first = end_};
  const Meshlet& meshlet = draw.mesh->meshlets[index];
  const Material& material = draw.scene->Resolve(*meshlet.material);
  if (!material.visible || (job.view.orthographic && !material.casts_shadow))
    return ready;
  SetUpMeshlet(job, draw, meshlet, material, slot << kTriangleBits,
               triangles(ready), ready);
  end_ += ready.count;
  if (ready.count > 0 && slots != nullptr)
    slots->Set(slot, DescribeSlot(draw, job.first_draw + draw_index, index));
  return ready;
}

}  // namespace roadlens::render

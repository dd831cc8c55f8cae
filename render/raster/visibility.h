#ifndef ROADLENS_RENDER_RASTER_VISIBILITY_H_
#define ROADLENS_RENDER_RASTER_VISIBILITY_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/pose.h"
#include "render/image/rect.h"
#include "render/lens/lens.h"
#include "render/raster/coverage.h"
#include "render/raster/rasterizer.h"

namespace roadlens::render {

// The triangle behind a pixel's id.
struct Hit {
  const Draw& draw;
  const Meshlet& meshlet;
  std::array<uint32_t, 3> vertices;  // Into draw.mesh.
};

// What a camera sees at each output pixel: the one source of all its images.
class Visibility {
 public:
  // `tile` is complete, with its nearness as nearness() has it, and `slots`
  // says what its ids stand for. Tiles start at multiples of kRowAlignment, and
  // calls come from any thread.
  using TileCallback = absl::FunctionRef<void(
      const Visibility& visibility, const Tile& tile, const SlotTable& slots)>;

  // Without `keeps_planes`, ids(), nearness() and slots() are empty and only
  // `on_tile` sees the result. The scenes and the lens must outlive it.
  Visibility(std::span<const Scene* const> scenes, const Lens& lens,
             const Pose& pose, Sampling sampling, TileCallback on_tile,
             bool keeps_planes = true);
  Visibility(const Visibility&) = delete;

  const Lens& lens() const { return lens_; }
  const Pose& pose() const { return pose_; }
  bool is_pinhole() const { return lens_.sources().empty(); }

  // At pixel centres. Row padding holds valid ids too.
  const Plane<int32_t>& ids() const { return ids_; }
  // At pixel centres, one over the distance: along the axis if is_pinhole(),
  // else along the ray. 1 / kFarM where there is no surface; off the axis, a
  // surface can be farther than that.
  const Plane<float>& nearness() const { return nearness_; }
  TileGrid cells() const {
    return {lens_.width(), lens_.height(), kCellWidth, kCellHeight};
  }
  CellCoverage coverage(int cell) const {
    return coverage_.empty() ? CellCoverage() : coverage_[cell];
  }
  // Whether a face has more than kMaxMeshletsInView. It then shows nothing.
  bool is_overfull() const { return is_overfull_; }
  const SlotTable& slots() const { return slots_; }
  std::span<const Draw> draws() const { return draws_; }
  // One for each of the lens's faces.
  std::span<const RasterJob> jobs() const { return jobs_; }

  // `id` must be a surface's.
  Hit Lookup(int32_t id) const {
    const int32_t slot = id >> kTriangleBits;
    const Draw& draw = draws_[slots_.Get(SlotTable::kDraw, slot)];
    const Meshlet& meshlet = draw.mesh->meshlets[slot - draw.first_slot];
    return {draw, meshlet,
            draw.mesh->Corners(meshlet, id & ((1 << kTriangleBits) - 1))};
  }
  // A hit's corner, from the eye along the world's axes.
  Vec3f FromEye(const Hit& hit, int corner) const {
    return hit.draw.instance->placement.basis *
               hit.draw.mesh->Position(hit.vertices[corner]) +
           (hit.draw.offset_m - eye_from_anchor_m_);
  }

 private:
  // Returns the number of slots.
  int32_t CollectFaces(std::span<const Scene* const> scenes, int sample_count);
  void Cover(const Tile& tile, const SlotTable& slots, Sampling sampling,
             CoverageStore& store);

  const Lens& lens_;
  Pose pose_;
  Vec3f eye_from_anchor_m_;
  bool is_overfull_ = false;
  std::vector<Draw> draws_;  // Of every face.
  std::vector<RasterJob> jobs_;
  SlotTable slots_;
  Plane<int32_t> ids_;
  Plane<float> nearness_;
  std::vector<CoverageStore> stores_;  // One for each worker.
  std::vector<CellCoverage> coverage_;
};

// The view that rasterizes one face of a lens at `pose`.
View FaceView(const Lens& lens, const LensFace& face, const Pose& pose);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_VISIBILITY_H_

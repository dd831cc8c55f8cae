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
  // `tile` of `visibility` is complete. Tiles start at multiples of
  // kRowAlignment, and calls come from any thread.
  using TileCallback =
      absl::FunctionRef<void(const Visibility& visibility, const Rect& tile)>;

  // Rasterizes the first `sample_count` of kSampleOffsets. The scenes and the
  // lens must outlive it.
  Visibility(std::span<const Scene* const> scenes, const Lens& lens,
             const Pose& pose, int sample_count, TileCallback on_tile,
             bool keeps_face_depths = false);

  const Lens& lens() const { return lens_; }
  const Pose& pose() const { return pose_; }
  bool is_pinhole() const { return lens_.sources().empty(); }

  int sample_count() const { return static_cast<int>(samples_.size()); }
  // Row padding holds valid ids too.
  const Plane<int32_t>& ids(int sample = 0) const {
    return samples_[sample].ids;
  }
  // At pixel centres, one over the distance: along the axis if is_pinhole(),
  // else along the ray. 1 / kFarM where there is no surface.
  const Plane<float>& nearness() const { return samples_[0].nearness; }
  // The pixel centres of one of the lens's faces, as they were rasterized.
  // Unless is_pinhole(), their nearness needs `keeps_face_depths`.
  const SamplePlanes& face_samples(size_t face) const {
    return is_pinhole() ? samples_[0] : faces_[face][0];
  }
  const SlotTable& slots() const { return slots_; }
  std::span<const Draw> draws() const { return draws_; }
  // The draws of one of the lens's faces.
  std::span<const Draw> draws(size_t face) const {
    return draws().subspan(first_draws_[face],
                           first_draws_[face + 1] - first_draws_[face]);
  }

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
  const Lens& lens_;
  Pose pose_;
  Vec3f eye_from_anchor_m_;
  std::vector<Draw> draws_;  // Of every face.
  std::vector<size_t> first_draws_ = {0};
  SlotTable slots_;
  std::vector<SamplePlanes> samples_;
  std::vector<std::vector<SamplePlanes>> faces_;  // Empty if is_pinhole().
};

// The view that rasterizes one face of a lens at `pose`.
View FaceView(const Lens& lens, const LensFace& face, const Pose& pose);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_VISIBILITY_H_

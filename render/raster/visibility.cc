#include "render/raster/visibility.h"

#include <utility>

#include "core/jobs.h"
#include "core/parallel.h"
#include "render/raster/lens_resolve.h"

namespace roadlens::render {
namespace {

std::vector<SamplePlanes> MakeSamples(int width, int height, int count) {
  std::vector<SamplePlanes> samples(count);
  for (SamplePlanes& planes : samples) planes.ids = {width, height};
  return samples;
}

}  // namespace

View FaceView(const Lens& lens, const LensFace& face, const Pose& pose) {
  return {.world_to_view = face.optical_to_face * WorldToOptical(pose),
          .eye_m = pose.position_m,
          .pinhole = face.pinhole,
          .detail_px = lens.focal_px()};
}

Visibility::Visibility(std::span<const Scene* const> scenes, const Lens& lens,
                       const Pose& pose, int sample_count, TileCallback on_tile,
                       bool keeps_face_depths)
    : lens_(lens),
      pose_(pose),
      samples_(MakeSamples(lens.width(), lens.height(), sample_count)) {
  samples_[0].nearness = {lens.width(), lens.height()};
  const int face_count = static_cast<int>(lens.faces().size());
  std::vector<View> views(face_count);
  std::vector<DrawList> lists(face_count);
  ParallelFor(face_count, [&](int face) {
    views[face] = FaceView(lens, lens.faces()[face], pose);
    lists[face] = CollectDraws(scenes, views[face]);
  });
  int32_t slot_count = kFirstDrawSlot;
  for (DrawList& list : lists) {
    for (Draw& draw : list.draws) draw.first_slot += slot_count;
    slot_count += list.slot_count;
    eye_from_anchor_m_ = Vec3f(pose.position_m - list.anchor_m);
    if (draws_.empty()) {
      draws_ = std::move(list.draws);
    } else {
      draws_.insert(draws_.end(), list.draws.begin(), list.draws.end());
    }
    first_draws_.push_back(draws_.size());
  }
  slots_ = SlotTable(slot_count);
  const auto job = [&](size_t face, std::span<SamplePlanes> samples) {
    return RasterJob{views[face], draws(face), samples, &slots_,
                     static_cast<int>(first_draws_[face])};
  };
  if (is_pinhole()) {
    Rasterize(job(0, samples_),
              [&](const Rect& tile) { on_tile(*this, tile); });
    return;
  }

  faces_.resize(face_count);
  ParallelJobs(face_count, [&](int face) {
    const Pinhole& size = views[face].pinhole;
    faces_[face] = MakeSamples(size.width, size.height, sample_count);
    if (keeps_face_depths) faces_[face][0].nearness = {size.width, size.height};
    Rasterize(job(face, faces_[face]), [](const Rect&) {});
  });
  const TileGrid grid{lens.width(), lens.height(), kResolveTileWidth,
                      kResolveTileHeight};
  ParallelFor(grid.count(), [&](int index) {
    ResolveLensTile(*this, faces_, grid.Tile(index), samples_);
    on_tile(*this, grid.Tile(index));
  });
}

}  // namespace roadlens::render

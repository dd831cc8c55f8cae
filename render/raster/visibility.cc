#include "render/raster/visibility.h"

#include <memory>
#include <utility>

#include "core/parallel.h"
#include "core/sweep.h"
#include "render/raster/draw_finder.h"
#include "render/raster/tile_io.h"

namespace roadlens::render {
namespace {

static_assert(kPatchWidth == kCellWidth && kPatchHeight == kCellHeight);

TileGrid TilesOf(const Lens& lens, int sample_count) {
  if (!lens.sources().empty())
    return {lens.width(), lens.height(), kPatchWidth, kPatchHeight};
  // Wide, because streets seen from a car are made of wide, flat triangles.
  return {lens.width(), lens.height(), 128,
          sample_count == 1 ? 64 : kCellHeight};
}

// What one thread keeps from tile to tile.
struct Workspace {
  Workspace(const TileGrid& grid, int sample_count, size_t face_count,
            std::span<const Draw> draws, int32_t slot_count)
      : tile(grid.tile_width, grid.tile_height, sample_count),
        slots(slot_count),
        cache(draws),
        finders(face_count) {}

  Tile tile;
  SlotTable slots;
  RasterCache cache;
  std::vector<DrawFinder> finders;
};

}  // namespace

View FaceView(const Lens& lens, const LensFace& face, const Pose& pose) {
  return {.world_to_view = face.optical_to_face * WorldToOptical(pose),
          .eye_m = pose.position_m,
          .pinhole = face.pinhole,
          .detail_px = lens.focal_px()};
}

int32_t Visibility::CollectFaces(std::span<const Scene* const> scenes,
                                 int sample_count) {
  const int spread = !is_pinhole()      ? kSubpixels / 2
                     : sample_count > 1 ? kSampleSpread
                                        : 0;
  for (const LensFace& face : lens_.faces())
    jobs_.push_back({FaceView(lens_, face, pose_), {}, spread});
  std::vector<DrawList> lists(jobs_.size());
  ParallelFor(static_cast<int>(jobs_.size()), [&](int face) {
    lists[face] = CollectDraws(scenes, jobs_[face].view);
  });
  eye_from_anchor_m_ = Vec3f(pose_.position_m - lists[0].anchor_m);
  int32_t slot_count = kFirstDrawSlot;
  for (size_t face = 0; face < lists.size(); ++face) {
    DrawList& list = lists[face];
    is_overfull_ = is_overfull_ || list.is_overfull;
    if (list.is_overfull) list = {};
    for (Draw& draw : list.draws) draw.first_slot += slot_count;
    slot_count += list.slot_count;
    jobs_[face].first_draw = static_cast<int>(draws_.size());
    if (draws_.empty()) {
      draws_ = std::move(list.draws);
    } else {
      draws_.insert(draws_.end(), list.draws.begin(), list.draws.end());
    }
  }
  std::span<const Draw> rest = draws_;
  for (auto job = jobs_.rbegin(); job != jobs_.rend(); ++job) {
    job->draws = rest.subspan(job->first_draw);
    rest = rest.first(job->first_draw);
  }
  return slot_count;
}

void Visibility::Cover(const Tile& tile, const SlotTable& slots,
                       Sampling sampling, CoverageStore& store) {
  const Rect& pixels = tile.pixels();
  int cell =
      pixels.y0 / kCellHeight * cells().columns() + pixels.x0 / kCellWidth;
  for (int x = pixels.x0; x < pixels.x1; x += kCellWidth, ++cell)
    coverage_[cell] = store.Add(tile, cells().Tile(cell), slots, sampling);
}

Visibility::Visibility(std::span<const Scene* const> scenes, const Lens& lens,
                       const Pose& pose, Sampling sampling,
                       TileCallback on_tile, bool keeps_planes)
    : lens_(lens), pose_(pose) {
  const int sample_count = sampling == Sampling::kCenters ? 1 : kMaxSamples;
  const int32_t slot_count = CollectFaces(scenes, sample_count);
  std::vector<DrawRects> rects;
  rects.reserve(jobs_.size());
  for (const RasterJob& job : jobs_) rects.emplace_back(job.draws);
  if (keeps_planes) {
    nearness_ = {lens.width(), lens.height()};
    ids_ = {lens.width(), lens.height()};
  }
  if (sample_count > 1) {
    stores_.resize(WorkerCount());
    coverage_.resize(cells().count());
  }
  const TileGrid grid = TilesOf(lens, sample_count);
  std::vector<std::unique_ptr<Workspace>> spaces(WorkerCount());
  ParallelSweep(grid.count(), [&](int index, int worker) {
    if (spaces[worker] == nullptr) {
      spaces[worker] = std::make_unique<Workspace>(
          grid, sample_count, jobs_.size(), draws_, slot_count);
    }
    Workspace& space = *spaces[worker];
    Tile& tile = space.tile;
    tile.MoveTo(grid.Tile(index));
    const auto draw = [&](int face, const RasterTarget& target) {
      RasterizeTile(jobs_[face],
                    space.finders[face].Find(rects[face], target.window),
                    target, space.cache);
    };
    if (is_pinhole()) {
      ClearTile(tile);
      draw(0, {tile, nullptr, tile.pixels(), &space.slots});
    } else {
      DrawPatches(lens.patches(index), tile, [&](const LensPatch& patch) {
        draw(patch.face, {tile, &patch, patch.face_pixels, &space.slots});
      });
    }
    if (keeps_planes) {
      WriteNearness(tile, nearness_);
      WriteIds(tile, ids_);
    }
    if (sample_count > 1) Cover(tile, space.slots, sampling, stores_[worker]);
    on_tile(*this, tile, space.slots);
  });
  if (!keeps_planes) return;
  std::erase(spaces, nullptr);
  slots_ = std::move(spaces[0]->slots);
  for (const auto& space : std::span(spaces).subspan(1))
    slots_.Merge(space->slots);
}

}  // namespace roadlens::render

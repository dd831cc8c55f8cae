#include "render/sensor/occlusion.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <memory>

#include "core/sweep.h"
#include "render/sensor/hull.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/sensor/occlusion.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/raster/overlap-inl.h"
#include "render/raster/triangles-inl.h"
#include "render/sensor/slots-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

namespace {

// The face's pixels that one of the target's blocks touches.
HWY_INLINE Rect FacePixels(const RasterTarget& target, int number) {
  if (const LensPatch* patch = target.patch)
    return PackedRect(patch->lows[number], patch->highs[number]).Unpack();
  const int x = target.tile.x(number);
  const int y = target.tile.y(number);
  return {x, y, x + kBlockWidth, y + kBlockHeight};
}

// Calls visit(number) for each block that touches the target's window.
template <typename Visit>
HWY_INLINE void ForEachBlock(const RasterTarget& target, Visit visit) {
  if (target.patch != nullptr) {
    for (int first = 0; first < kPatchBlocks; first += kLanes) {
      for (unsigned left = Bits(Overlaps(&target.patch->lows[first],
                                         &target.patch->highs[first],
                                         PackedRect(target.window)));
           left != 0; left &= left - 1) {
        visit(first + std::countr_zero(left));
      }
    }
    return;
  }
  const Rect under = target.tile.BlocksUnder(target.window);
  for (int row = under.y0; row < under.y1; ++row) {
    for (int column = under.x0; column < under.x1; ++column)
      visit(row * target.tile.columns() + column);
  }
}

// A bit for each of a block's pixels where the object may be hidden: it shows
// something else, and its ray meets the hull behind that.
HWY_INLINE uint32_t MayBeHidden(const Visibility& visibility, uint32_t id,
                                const Hull& hull, const RasterTarget& target,
                                int number) {
  const int32_t* objects = visibility.slots().column(SlotTable::kObjectId);
  const Vec2f size_px(visibility.lens().width(), visibility.lens().height());
  const Rect& pixels = target.tile.pixels();
  const int x0 = target.tile.x(number);
  const int y0 = target.tile.y(number);
  const int end = std::min(pixels.y1 - y0, kBlockHeight) * kBlockWidth;
  uint32_t bits = 0;
  for (int at = 0; at < end; at += kLanes) {
    const int x = x0 + at % kBlockWidth;
    const int y = y0 + at / kBlockWidth;
    F nearness = Load(&visibility.nearness().At(x, y));
    F x_px = ToFloat(LaneIndex() + SplatInt(x)) + (0.5F - size_px.x / 2);
    F y_px = Splat(static_cast<float>(y) + (0.5F - size_px.y / 2));
    if (target.patch != nullptr) {
      const LensPatch::Rays& rays = target.patch->rays[number];
      const F cosine = Load(&rays.cosine[at]);
      nearness = hn::IfThenElseZero(cosine > 0, nearness / cosine);
      x_px = Load(&rays.x_px[at]);
      y_px = Load(&rays.y_px[at]);
    }
    if (!Any(nearness > hull.least_nearness)) continue;
    const M other =
        hn::AndNot(Equal(LookUp(objects, &visibility.ids().At(x, y)),
                         SplatInt(static_cast<int32_t>(id))),
                   Less(LaneIndex(), SplatInt(pixels.x1 - x)));
    if (!Any(other)) continue;
    F front = nearness;
    for (const Vec3f& plane : hull.entries)
      front = hn::Min(front, Evaluate(Splat(plane), x_px, y_px));
    F back = Splat(hull.least_nearness);
    for (const Vec3f& plane : hull.exits)
      back = hn::Max(back, Evaluate(Splat(plane), x_px, y_px));
    bits |= Bits(hn::And(other, front > back)) << at;
  }
  return bits;
}

}  // namespace

// Narrows the target's window to the pixels where the object may be hidden,
// which for most objects are none. Prepares the tile so that only they can be
// drawn, which lets the rasterizer cull the rest of the object.
void OpenWhereHidden(const Visibility& visibility, uint32_t id,
                     const Hull& hull, RasterTarget& target) {
  std::array<uint32_t, kMaxTileBlocks> open_bits;
  Rect open{kMaxImageSide, kMaxImageSide, 0, 0};
  ForEachBlock(target, [&](int number) HWY_ATTR {
    open_bits[number] = MayBeHidden(visibility, id, hull, target, number);
    if (open_bits[number] != 0) open = Union(open, FacePixels(target, number));
  });
  target.window = Intersection(target.window, open);
  if (target.window.empty()) return;
  ForEachBlock(target, [&](int number) HWY_ATTR {
    target.tile.floors()[number] = open_bits[number] == 0 ? kClosed : 1 / kFarM;
    Block& block = *target.tile.block(number);
    for (int at = 0; at < kBlockPixels; at += kLanes) {
      const I open_lanes = SplatInt(static_cast<int32_t>(open_bits[number]))
                           << (SplatInt(31 - at) - LaneIndex());
      Store(hn::IfNegativeThenElse(AsFloat(open_lanes), Splat(1 / kFarM),
                                   Splat(kClosed)),
            &block.nearness[at]);
      Store(SplatInt(kSkyId), &block.ids[at]);
    }
  });
}

int CountDrawn(const RasterTarget& target) {
  int count = 0;
  ForEachBlock(target, [&](int number) HWY_ATTR {
    const Block& block = *target.tile.block(number);
    for (int at = 0; at < kBlockPixels; at += kLanes) {
      count += static_cast<int>(
          hn::CountTrue(kF, Less(SplatInt(kSkyId), Load(&block.ids[at]))));
    }
  });
  return count;
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

namespace {

HWY_EXPORT(OpenWhereHidden);
HWY_EXPORT(CountDrawn);

// One object's draws on one face.
struct Subject {
  uint32_t id = 0;
  std::vector<int32_t> draws;
  Rect pixels;
  Hull hull;
};

// One for each object.
std::vector<Subject> FindSubjects(const View& view, std::span<const Draw> draws,
                                  std::span<const SceneObject* const> objects) {
  std::vector<Subject> subjects(objects.size());
  for (int32_t i = 0; i < std::ssize(draws); ++i) {
    const uint32_t id = draws[i].instance->object_id;
    if (id == 0) continue;
    const auto match =
        std::ranges::lower_bound(objects, id, {}, &SceneObject::id);
    if (match == objects.end() || (*match)->id != id) continue;
    Subject& subject = subjects[match - objects.begin()];
    subject.pixels = subject.draws.empty()
                         ? draws[i].pixels()
                         : Union(subject.pixels, draws[i].pixels());
    subject.id = id;
    subject.draws.push_back(i);
  }
  for (size_t i = 0; i < subjects.size(); ++i) {
    if (!subjects[i].draws.empty())
      subjects[i].hull = MakeHull(view, *objects[i], draws, subjects[i].draws);
  }
  return subjects;
}

// Draws each object alone where it may be hidden, on one thread.
class HiddenCounter {
 public:
  HiddenCounter(const Visibility& visibility, const TileGrid& grid)
      : visibility_(visibility),
        tile_(grid.tile_width, grid.tile_height, 1),
        cache_(visibility.draws()) {}

  int Count(const RasterJob& job, const Subject& subject, const Rect& tile,
            const LensPatch* patch, const Rect& window) {
    tile_.MoveTo(tile);
    RasterTarget target{tile_, patch, window};
    HWY_DYNAMIC_DISPATCH(OpenWhereHidden)
    (visibility_, subject.id, subject.hull, target);
    if (target.window.empty()) return 0;
    RasterizeTile(job, subject.draws, target, cache_);
    return HWY_DYNAMIC_DISPATCH(CountDrawn)(target);
  }

 private:
  const Visibility& visibility_;
  Tile tile_;
  RasterCache cache_;
};

}  // namespace

std::vector<int> CountHiddenPixels(
    const Visibility& visibility, std::span<const SceneObject* const> objects) {
  std::vector<int> counts(objects.size());
  if (objects.empty()) return counts;
  const std::span<const RasterJob> jobs = visibility.jobs();
  std::vector<std::vector<Subject>> subjects;
  for (const RasterJob& job : jobs)
    subjects.push_back(FindSubjects(job.view, job.draws, objects));
  const Lens& lens = visibility.lens();
  const TileGrid grid{lens.width(), lens.height(), kPatchWidth, kPatchHeight};
  std::vector<std::unique_ptr<HiddenCounter>> counters(WorkerCount());
  ParallelSweep(grid.count(), [&](int index, int worker) {
    const Rect tile = grid.Tile(index);
    const auto count = [&](int face, const LensPatch* patch, const Rect& all) {
      for (size_t i = 0; i < objects.size(); ++i) {
        const Subject& subject = subjects[face][i];
        const Rect window = Intersection(all, subject.pixels);
        if (window.empty()) continue;
        std::unique_ptr<HiddenCounter>& counter = counters[worker];
        if (!counter)
          counter = std::make_unique<HiddenCounter>(visibility, grid);
        std::atomic_ref(counts[i]) +=
            counter->Count(jobs[face], subject, tile, patch, window);
      }
    };
    if (visibility.is_pinhole()) return count(0, nullptr, tile);
    for (const LensPatch& patch : lens.patches(index))
      count(patch.face, &patch, patch.face_pixels);
  });
  return counts;
}

}  // namespace roadlens::render
#endif

#include "render/lens/make_lens.h"

#include <algorithm>
#include <cmath>
#include <list>
#include <mutex>

#include "core/status.h"
#include "render/image/prefetch.h"
#include "render/lens/faces.h"
#include "render/lens/lens_map.h"
#include "render/lens/pinhole_lens.h"
#include "render/lens/project_row.h"

namespace roadlens::render {

namespace {

// A lens that keeps its pixels' rays and sources in tables.
class TableLens final : public Lens {
 public:
  explicit TableLens(const LensMap& map)
      : map_(map), tables_(MakeLensTables(map)) {}

  const Calibration& calibration() const { return map_.calibration(); }
  size_t Bytes() const { return tables_.Bytes(); }

  int width() const override { return calibration().frame.width; }
  int height() const override { return calibration().frame.height; }
  double focal_px() const override {
    return std::sqrt(calibration().frame.fx * calibration().frame.fy);
  }

  std::optional<Vec2> Project(const Vec3& optical) const override {
    return map_.Project(optical);
  }
  std::optional<Vec3> Unproject(const Vec2& pixel) const override {
    return map_.Unproject(pixel);
  }

  void UnprojectRow(int x, int y, int count, PointRow rays) const override {
    const auto copy = [&](const Plane<float>& from, float* to) {
      // Callers go down a tile, in rows too short for the hardware to follow.
      PrefetchRow(from, {x, y, x + count, height()}, y + 2);
      std::copy_n(&from.At(x, y), PaddedWidth(count), to);
    };
    copy(tables_.ray_x, rays.x);
    copy(tables_.ray_y, rays.y);
    copy(tables_.ray_z, rays.z);
  }
  void ProjectRow(int count, PointRow points) const override {
    ProjectRowThrough(map_, count, points);
  }

  std::span<const LensFace> faces() const override { return tables_.faces; }
  const Plane<int32_t>& sources() const override { return tables_.sources; }
  std::span<const LensPatch> patches(int tile) const override {
    return tables_.patches[tile];
  }

 private:
  LensMap map_;
  LensTables tables_;
};

// The most recently used lenses, and always the very last one.
class LensCache {
 public:
  std::shared_ptr<const TableLens> Find(const Calibration& calibration) {
    const std::lock_guard lock(mutex_);
    const auto match =
        std::ranges::find(lenses_, calibration, &TableLens::calibration);
    if (match == lenses_.end()) return nullptr;
    lenses_.splice(lenses_.begin(), lenses_, match);
    return lenses_.front();
  }

  void Add(const std::shared_ptr<const TableLens>& lens) {
    const std::lock_guard lock(mutex_);
    lenses_.push_front(lens);
    bytes_ += lens->Bytes();
    while (lenses_.size() > (bytes_ > kMaxBytes ? 1 : kMaxLenses)) {
      bytes_ -= lenses_.back()->Bytes();
      lenses_.pop_back();
    }
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    lenses_.clear();
    bytes_ = 0;
  }

 private:
  // Room for a rig of eight 1080p cameras, each with its own calibration.
  static constexpr size_t kMaxBytes = size_t{512} << 20;
  static constexpr size_t kMaxLenses = 64;

  std::mutex mutex_;
  std::list<std::shared_ptr<const TableLens>> lenses_;
  size_t bytes_ = 0;
};

LensCache& Cache() {
  static auto* const cache = new LensCache;
  return *cache;
}

}  // namespace

void ReleaseIdleLenses() { Cache().Clear(); }

absl::StatusOr<std::shared_ptr<const Lens>> MakeLens(
    const Calibration& calibration) {
  if (calibration == Calibration{.frame = calibration.frame})
    return MakePinholeLens(calibration.frame);
  std::shared_ptr<const TableLens> lens = Cache().Find(calibration);
  if (lens != nullptr) return lens;
  ASSIGN_OR_RETURN(const LensMap map, LensMap::Create(calibration));
  lens = std::make_shared<TableLens>(map);
  if (lens->faces().empty()) {
    return absl::InvalidArgumentError(
        "no pixel of the image is inside the lens; check cx, cy, fov and the "
        "focal length");
  }
  Cache().Add(lens);
  return lens;
}

}  // namespace roadlens::render

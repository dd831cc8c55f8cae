#ifndef ROADLENS_RENDER_RASTER_COVERAGE_H_
#define ROADLENS_RENDER_RASTER_COVERAGE_H_

// What the samples around pixel centres see, kept only where it matters.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "render/image/tile.h"
#include "render/raster/slot_table.h"

namespace roadlens::render {

enum class Sampling {
  kCenters,  // One sample a pixel.
  // kMaxSamples. A sample is lent the colour of its own or a neighbouring
  // centre on the same surface, and is lone only if there is none.
  kEdges,
  kAll,  // kMaxSamples, and all are lone but the sky's, which has no detail.
};

// Coverage is found, and shaded, in cells of this size, which lend nothing to
// each other. Their pixels are numbered y x kCellWidth + x.
inline constexpr int kCellWidth = 64;
inline constexpr int kCellHeight = 32;
inline constexpr int kCellPixels = kCellWidth * kCellHeight;

// The centres that may stand for a sample.
enum Lender { kOwn, kLeft, kRight, kAbove, kBelow };
inline constexpr int kLenderBits = 4;

// A block's row of pixels, where some sample is not its own centre's.
struct Strip {
  // How many of each pixel's samples each Lender stands for, in kLenderBits.
  std::array<int32_t, kBlockWidth> counts;
  int32_t first_pixel;
};

// A lone sample's place is pixel | sample << kSampleShift | strip <<
// kStripShift.
inline constexpr int kSampleShift = 11;
inline constexpr int kStripShift = 14;

struct CellCoverage {
  std::span<const Strip> strips;
  // Unless empty, each is followed by kBlockWidth zeros.
  std::span<const int32_t> lone_ids, lone_places;
};

// Finds one thread's coverage, and holds it.
class CoverageStore {
 public:
  // `cell` is part of `tile`, which has kMaxSamples.
  CellCoverage Add(const Tile& tile, const Rect& cell, const SlotTable& slots,
                   Sampling sampling);

 private:
  template <typename T>
  std::span<const T> Keep(std::span<const T> values);

  std::vector<Buffer> chunks_;
  size_t used_bytes_ = 0;  // Of the last chunk.
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_COVERAGE_H_

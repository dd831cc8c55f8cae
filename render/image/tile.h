#ifndef ROADLENS_RENDER_IMAGE_TILE_H_
#define ROADLENS_RENDER_IMAGE_TILE_H_

#include <array>
#include <cstdint>

#include "render/image/plane.h"
#include "render/image/rect.h"

namespace roadlens::render {

// Sample positions in 1/256 of a pixel from its centre: the centre, then a
// rotated 2x2 grid. No two share a row or a column.
inline constexpr int kSubpixelBits = 8;
inline constexpr int kSubpixels = 1 << kSubpixelBits;
inline constexpr int kMaxSamples = 5;
inline constexpr int kSampleSpread = 102;
inline constexpr std::array<std::array<int, 2>, kMaxSamples> kSampleOffsets = {
    {{0, 0}, {51, 102}, {102, -51}, {-51, -102}, {-102, 51}}};
// The same in pixels, x and then y.
inline constexpr auto kOffsetsPx = [] {
  std::array<std::array<float, kMaxSamples>, 2> offsets{};
  for (int i = 0; i < 2 * kMaxSamples; ++i) {
    offsets[i % 2][i / 2] =
        static_cast<float>(kSampleOffsets[i / 2][i % 2]) / kSubpixels;
  }
  return offsets;
}();

inline constexpr int kBlockWidth = 8;
inline constexpr int kBlockHeight = 4;
inline constexpr int kBlockPixels = kBlockWidth * kBlockHeight;

// A value for each pixel of a block, row by row.
template <typename T>
using PerBlockPixel = std::array<T, kBlockPixels>;

// What is nearest at one sample position of a block's pixels.
struct alignas(64) Block {
  // One over the depth at which the sample's ray meets the plane of the
  // unsnapped triangle; in an orthographic view, minus the depth.
  PerBlockPixel<float> nearness;
  PerBlockPixel<int32_t> ids;
};

inline constexpr int kMaxTileSide = 128;
inline constexpr int kMaxTileBlocks =
    kMaxTileSide * kMaxTileSide / kBlockPixels;

// A part of an image while it is drawn, in memory that stays in cache.
class Tile {
 public:
  // Has room for `width` x `height` pixels, each at most kMaxTileSide.
  // `sample_count` is 1 or kMaxSamples.
  Tile(int width, int height, int sample_count)
      : columns_(PaddedWidth(width) / kBlockWidth),
        sample_count_(sample_count),
        buffer_(AcquireBuffer(sizeof(Block) * sample_count * columns_ *
                              BlockRows(height))) {}

  // Leaves the contents unspecified. `pixels` starts at a block's corner.
  void MoveTo(const Rect& pixels) { pixels_ = pixels; }

  const Rect& pixels() const { return pixels_; }
  int sample_count() const { return sample_count_; }
  // Blocks are numbered row x columns() + column.
  int columns() const { return columns_; }
  int rows() const { return BlockRows(pixels_.height()); }

  // The block's samples follow each other.
  Block* block(int number) const {
    return reinterpret_cast<Block*>(buffer_.get()) +
           static_cast<ptrdiff_t>(number) * sample_count_;
  }
  // For each block, a nearness that none of its samples is below.
  float* floors() { return floors_.data(); }
  // The columns and rows of the blocks that hold some of the tile's `pixels`.
  Rect BlocksUnder(const Rect& pixels) const {
    const auto steps = [](unsigned px, unsigned step) -> int {
      return px / step;
    };
    return {steps(pixels.x0 - pixels_.x0, kBlockWidth),
            steps(pixels.y0 - pixels_.y0, kBlockHeight),
            steps(pixels.x1 - pixels_.x0 - 1, kBlockWidth) + 1,
            steps(pixels.y1 - pixels_.y0 - 1, kBlockHeight) + 1};
  }
  // The pixel at a block's top left corner.
  int x(int number) const {
    return pixels_.x0 + number % columns_ * kBlockWidth;
  }
  int y(int number) const {
    return pixels_.y0 + number / columns_ * kBlockHeight;
  }

 private:
  static int BlockRows(int height) {
    return (height + kBlockHeight - 1) / kBlockHeight;
  }

  int columns_;
  int sample_count_;
  Buffer buffer_;
  Rect pixels_;
  std::array<float, kMaxTileBlocks + kRowAlignment> floors_{};
};

// A Rect's corners as x | y << 16, to be compared many at a time. Coordinates
// are from 0 to 32767.
struct PackedRect {
  explicit PackedRect(const Rect& rect)
      : low(rect.x0 | rect.y0 << 16), high(rect.x1 | rect.y1 << 16) {}
  PackedRect(int32_t low, int32_t high) : low(low), high(high) {}

  Rect Unpack() const {
    return {low & 0xffff, low >> 16, high & 0xffff, high >> 16};
  }

  int32_t low, high;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_IMAGE_TILE_H_

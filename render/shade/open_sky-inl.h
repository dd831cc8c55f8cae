// Shades smooth sky at a quarter of its pixels.
#if defined(ROADLENS_RENDER_SHADE_OPEN_SKY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_OPEN_SKY_INL_H_
#undef ROADLENS_RENDER_SHADE_OPEN_SKY_INL_H_
#else
#define ROADLENS_RENDER_SHADE_OPEN_SKY_INL_H_
#endif

#include <array>
#include <cstdint>
#include <span>

#include "render/shade/cell-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// How many rows from the top show only sky that has no detail of a pixel's
// size: no image, no sun, and no horizon.
inline int CountOpenSkyRows(const Cell& cell) {
  constexpr float kLowestRise = 0.03F;
  constexpr float kSunRad = 0.01F;
  if (cell.in.quality == Quality::kHigh ||
      cell.in.environment.sky.image != nullptr ||
      cell.cone.Touches(Vec3f(cell.in.environment.sun.direction), kSunRad)) {
    return 0;
  }
  const Vec3f up = Vec3f(0, 0, 1) * cell.rays.to_world();
  for (int y = 0; y < cell.pixels.height(); ++y) {
    const int32_t* ids =
        &cell.in.visibility.ids().At(cell.pixels.x0, cell.pixels.y0 + y);
    M is_open = AllLanes();
    for (int x = 0; x < PaddedWidth(cell.pixels.width()); x += kLanes) {
      is_open = hn::And(is_open, hn::And(Equal(Load(ids + x), SplatInt(kSkyId)),
                                         Dot(cell.rays.Row(y * kCellWidth + x),
                                             up) > kLowestRise));
    }
    if (!All(is_open)) return y;
  }
  return cell.pixels.height();
}

template <typename Channels>
HWY_INLINE void ShadeSkyInto(Cell& cell, std::span<Samples> batch,
                             Channels& to) {
  cell.shader.ShadeSky(batch);
  for (size_t i = 0; i < batch.size(); ++i) {
    StoreRgb(batch[i].nits, {to[0].data(), to[1].data(), to[2].data()},
             static_cast<ptrdiff_t>(i * kLanes));
  }
}

// The last pixel of every second row, which has no shaded pixel to its right.
using LastColumn = std::array<std::array<float, kCellHeight / 2>, 3>;
HWY_INLINE LastColumn ShadeLastColumn(Cell& cell, int rows) {
  const std::span used(cell.batch.data(),
                       (rows + 2 * kLanes - 1) / (2 * kLanes));
  I y = LaneIndex() + LaneIndex();
  for (Samples& samples : used) {
    const I pixel = hn::Min(y, SplatInt(rows - 1)) * SplatInt(kCellWidth) +
                    SplatInt(PaddedWidth(cell.pixels.width()) - 1);
    samples.ray = cell.rays.ToWorld(cell.rays.At(pixel));
    samples.shaft_share = cell.shaft_shares.At(pixel);
    y += SplatInt(2 * kLanes);
  }
  LastColumn column;
  ShadeSkyInto(cell, used, column);
  return column;
}

// Shades every second row and column of the open sky, and fills in the rest.
// Returns a bit for each row written, which leaves out those with edges.
HWY_NOINLINE HWY_FLATTEN inline uint32_t ShadeOpenSky(Cell& cell) {
  const int open_rows = CountOpenSkyRows(cell);
  if (open_rows == 0) return 0;
  const LastColumn last = ShadeLastColumn(cell, open_rows);
  const int count = PaddedWidth(cell.pixels.width()) / 2;
  using HalfRow = std::array<std::array<float, kCellWidth / 2 + 1>, 3>;
  std::array<HalfRow, 2> halves;
  // Writes the mean of two half rows.
  const auto write = [&](int y, const HalfRow& a, const HalfRow& b) HWY_ATTR {
    const Cell::Row to = cell.StartRow(y);
    for (int x = 0; x < count; x += kLanes) {
      HWY_UNROLL(3)
      for (int c = 0; c < 3; ++c) {
        const F even = (Load(&a[c][x]) + Load(&b[c][x])) * 0.5F;
        const F next = (Load(&a[c][x + 1]) + Load(&b[c][x + 1])) * 0.25F;
        hn::StoreInterleaved2(even, even * 0.5F + next, kF, to.nits[c] + 2 * x);
      }
    }
    for (int x = 0; x < 2 * count; x += kLanes) {
      Store(Splat(kFarM), to.range_m + x);
      if (to.weights == nullptr) continue;
      Store(Splat(0), to.weights + x);
      Store(Splat(0), to.roughness + x);
    }
  };
  uint32_t done = 0;
  for (int y = 0; y < open_rows; y += 2) {
    const std::span used(cell.batch.data(), count / kLanes);
    int pixel = y * kCellWidth;
    for (Samples& samples : used) {
      samples.ray = cell.rays.ToWorld(cell.rays.EverySecond(pixel));
      samples.shaft_share = cell.shaft_shares.EverySecond(pixel);
      pixel += 2 * kLanes;
    }
    HalfRow& half = halves[y / 2 % 2];
    ShadeSkyInto(cell, used, half);
    // One more, such that the last pixel is halfway to it.
    for (int c = 0; c < 3; ++c)
      half[c][count] = 2 * last[c][y / 2] - half[c][count - 1];
    const HalfRow& above = halves[y == 0 ? 0 : 1 - y / 2 % 2];
    // Clouds differ from the sky most in red.
    constexpr float kMostChange = 0.06F;
    M has_edge = hn::Not(AllLanes());
    for (int x = 0; x < count; x += kLanes) {
      const F red = Load(&half[0][x]);
      const F change = hn::Max(hn::Abs(Load(&half[0][x + 1]) - red),
                               hn::Abs(Load(&above[0][x]) - red));
      has_edge = hn::Or(has_edge, change > kMostChange * red);
    }
    if (Any(has_edge)) continue;
    if (y > 0 && (done >> (y - 2) & 1) != 0) {
      write(y - 1, above, half);
      done |= 1U << (y - 1);
    }
    write(y, half, half);
    done |= 1U << y;
  }
  return done;
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_OPEN_SKY_INL_H_

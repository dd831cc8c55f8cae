#include "render/raster/rasterizer.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/parallel.h"

namespace roadlens::render {
namespace {

// Wide, because streets seen from a car are made of wide, flat triangles.
constexpr int kTileWidth = 128;
constexpr int kTileHeight = 64;

// Each tile's draws, in their order.
class Bins {
 public:
  Bins(const TileGrid& grid, std::span<const Draw> draws)
      : starts_(grid.count() + 1) {
    const int columns = grid.columns();
    const auto for_each_tile = [columns](const Draw& draw, auto visit) {
      for (int y = draw.y0 / kTileHeight; y * kTileHeight < draw.y1; ++y) {
        for (int x = draw.x0 / kTileWidth; x * kTileWidth < draw.x1; ++x)
          visit(y * columns + x);
      }
    };
    for (const Draw& draw : draws)
      for_each_tile(draw, [&](int tile) { ++starts_[tile]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_.resize(starts_.back());
    for (int i = static_cast<int>(draws.size()) - 1; i >= 0; --i) {
      for_each_tile(draws[i], [&](int tile) { entries_[--starts_[tile]] = i; });
    }
  }

  std::span<const int32_t> Of(int tile) const {
    return {entries_.data() + starts_[tile],
            entries_.data() + starts_[tile + 1]};
  }

 private:
  std::vector<int> starts_;
  std::vector<int32_t> entries_;
};

}  // namespace

void Rasterize(const RasterJob& job,
               absl::FunctionRef<void(const Rect&)> on_tile) {
  const TileGrid grid{job.view.pinhole.width, job.view.pinhole.height,
                      kTileWidth, kTileHeight};
  const Bins bins(grid, job.draws);
  // The busiest tiles start first, so that no thread is left with one.
  std::vector<int> order(grid.count());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](int tile) { return bins.Of(tile).size(); });
  ParallelFor(grid.count(), [&](int i) {
    const Rect tile = grid.Tile(order[i]);
    RasterizeTile(job, tile, bins.Of(order[i]));
    on_tile(tile);
  });
}

}  // namespace roadlens::render

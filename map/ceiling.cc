#include "map/ceiling.h"

#include <algorithm>
#include <cmath>

#include "map/surface.h"

namespace roadlens::map {
namespace {

constexpr int kMaxCellsOnASide = 512;
constexpr double kMinCellM = 1;
constexpr double kStepM = 2;
// How far a lane may bulge between two samples.
constexpr Vec3 kBulgeM(0.25, 0.25, 0.01);
// In cells touched, of which a sample counts as ten. Past it the grid is flat.
constexpr int64_t kMaxWork = 1 << 24;

// Of the lane's borders and middle.
Box Across(const CrossSection& across, const Lane& lane) {
  Box box_m;
  const double inner_m = across.InnerT(lane);
  const double outer_m = across.OuterT(lane);
  for (const double t_m : {inner_m, (inner_m + outer_m) / 2, outer_m}) {
    box_m.Add(across.DrawnPoint(lane, t_m));
  }
  return box_m;
}

}  // namespace

double Ceiling::HeightM(const Map& map, const Vec2& point_m) const {
  std::call_once(built_, [&] { grid_.Build(map); });
  const glm::ivec2 cell = grid_.CellOf(point_m);
  return grid_.heights_m[cell.y * grid_.size.x + cell.x];
}

void Ceiling::Grid::Build(const Map& map) {
  origin_m = map.bounds_m().min;
  const Vec2 extent_m = Vec2(map.bounds_m().max) - origin_m;
  cells_per_m = 1 / std::max({kMinCellM, extent_m.x / kMaxCellsOnASide,
                              extent_m.y / kMaxCellsOnASide});
  size = glm::max(glm::ivec2(glm::ceil(extent_m * cells_per_m)), 1);
  heights_m.assign(size_t{1} * size.x * size.y, -kInfinity);
  int64_t work = 0;
  std::vector<Box> last_m;
  for (const Road& road : map.roads()) {
    for (int index = 0; index < std::ssize(road.sections); ++index) {
      const Section& section = road.sections[index];
      last_m.assign(section.lanes.size(), {});
      for (double s_m = section.s_m; s_m < section.end_s_m + kStepM;
           s_m += kStepM) {
        const CrossSection across(road, index, s_m);
        for (size_t i = 0; i < last_m.size(); ++i) {
          const Box here_m = Across(across, section.lanes[i]);
          last_m[i].Add(here_m);
          work += 10 + Raise(last_m[i]);
          last_m[i] = here_m;
          if (work > kMaxWork)
            return heights_m.assign(heights_m.size(), kInfinity);
        }
      }
    }
  }
}

int64_t Ceiling::Grid::Raise(const Box& box_m) {
  const glm::ivec2 first = CellOf(box_m.min - kBulgeM);
  const glm::ivec2 last = CellOf(box_m.max + kBulgeM);
  const auto top_m = static_cast<float>(box_m.max.z + kBulgeM.z);
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) {
      float& height_m = heights_m[y * size.x + x];
      height_m = std::max(height_m, top_m);
    }
  }
  return int64_t{last.x - first.x + 1} * (last.y - first.y + 1);
}

glm::ivec2 Ceiling::Grid::CellOf(const Vec2& point_m) const {
  const Vec2 cell = (point_m - origin_m) * cells_per_m;
  // In this order, a NaN gives zero.
  return {std::min<double>(std::max(0.0, cell.x), size.x - 1),
          std::min<double>(std::max(0.0, cell.y), size.y - 1)};
}

}  // namespace roadlens::map

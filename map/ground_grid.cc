#include "map/ground_grid.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "map/surface.h"

namespace roadlens::map {
namespace {

constexpr double kMinCellM = 3;
constexpr int kMaxCellsOnASide = 512;
constexpr size_t kMaxSegments = 1 << 17;
// Of all the segments' boxes together.
constexpr int64_t kMaxCellsTouched = 1 << 20;
// Covers the rounding at any coordinate that a map may have.
constexpr double kRoundingM = 1e-5;

// The height of the lane's drawn surface about `s_m`; NaN if it slopes.
double LevelZ(const Network& network, const LanePiece& piece, double s_m) {
  const Road& road = network.roads[piece.lane.road];
  const Lane& lane = network.lane(piece.lane);
  const Cubic z_m = road.elevation_m.PieceAt(s_m);
  const LaneHeight height = DrawnHeight(lane, s_m);
  if (piece.centre.banked() || z_m.b != 0 || z_m.c != 0 || z_m.d != 0 ||
      height.inner_m != height.outer_m) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  return z_m.a + height.inner_m;
}

}  // namespace

inline double GroundGrid::Strip::PartAt(const Vec2& point_m) const {
  return glm::dot(point_m - from_m, along_m) * inverse_length2;
}

inline double GroundGrid::Strip::SquaredDistance(const Vec2& point_m) const {
  const double part = std::min(std::max(PartAt(point_m), 0.0), 1.0);
  const Vec2 offset_m = point_m - from_m - part * along_m;
  return glm::dot(offset_m, offset_m);
}

GroundGrid::Strip GroundGrid::StripOf(const Network& network,
                                      const LaneIndex& index,
                                      const Segment& segment, double margin_m) {
  const LanePiece& piece = index.pieces[segment.piece];
  const Vec2 along_m(segment.chord.to_m - segment.chord.from_m);
  const double length2 = glm::dot(along_m, along_m);
  const auto [least_m, most_m] =
      piece.centre.width_m().Range(segment.from_s_m, segment.to_s_m);
  const double slack_m = segment.slack_m + kRoundingM;
  return {.from_m = Vec2(segment.chord.from_m),
          .along_m = along_m,
          .inverse_length2 = std::isnormal(length2) ? 1 / length2 : 0,
          .inner_m = std::max(least_m / 2 - slack_m, 0.0),
          .outer_m = most_m / 2 + slack_m + margin_m,
          .level_z_m = LevelZ(network, piece, segment.from_s_m)};
}

GroundGrid::GroundGrid(const Network& network, const LaneIndex& index,
                       double margin_m) {
  if (index.segments.empty() || index.segments.size() > kMaxSegments) return;
  origin_m_ = index.bounds_m.min;
  const Vec2 extent_m = Vec2(index.bounds_m.max) - origin_m_;
  cell_m_ = std::max({kMinCellM, extent_m.x / kMaxCellsOnASide,
                      extent_m.y / kMaxCellsOnASide});
  size_ = glm::ivec2(extent_m / cell_m_) + 1;
  const double half_diagonal_m = std::sqrt(0.5) * cell_m_;

  std::vector<Strip> strips;
  strips.reserve(index.segments.size());
  std::vector<std::pair<int, int>> pairs;  // A cell and a segment.
  int64_t touched = 0;
  for (const Segment& segment : index.segments) {
    const Strip strip = StripOf(network, index, segment, margin_m);
    const Vec2 to_m = strip.from_m + strip.along_m;
    const glm::ivec2 low = CellOf(glm::min(strip.from_m, to_m) - strip.outer_m);
    const glm::ivec2 high =
        CellOf(glm::max(strip.from_m, to_m) + strip.outer_m);
    touched += int64_t{high.x - low.x + 1} * (high.y - low.y + 1);
    if (touched > kMaxCellsTouched) return;
    for (int y = low.y; y <= high.y; ++y) {
      for (int x = low.x; x <= high.x; ++x) {
        const Vec2 middle_m = origin_m_ + (Vec2(x, y) + 0.5) * cell_m_;
        if (strip.SquaredDistance(middle_m) <=
            Square(strip.outer_m + half_diagonal_m)) {
          pairs.emplace_back(y * size_.x + x, strips.size());
        }
      }
    }
    strips.push_back(strip);
  }

  // A counting sort by cell.
  starts_.resize(size_.x * size_.y + 1);
  for (const auto& [cell, segment] : pairs) ++starts_[cell];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  members_.resize(pairs.size());
  for (auto pair = pairs.rbegin(); pair != pairs.rend(); ++pair) {
    members_[--starts_[pair->first]] = pair->second;
  }
  strips_ = std::move(strips);
}

glm::ivec2 GroundGrid::CellOf(const Vec2& point_m) const {
  return glm::ivec2(
      glm::clamp((point_m - origin_m_) / cell_m_, Vec2(0), Vec2(size_ - 1)));
}

std::optional<GroundGrid::Found> GroundGrid::Find(const Vec2& point_m,
                                                  Scratch& near) const {
  const Vec2 at = (point_m - origin_m_) / cell_m_;
  if (strips_.empty() ||
      !(at.x >= 0 && at.x < size_.x && at.y >= 0 && at.y < size_.y)) {
    return std::nullopt;
  }
  const int cell = static_cast<int>(at.y) * size_.x + static_cast<int>(at.x);
  if (starts_[cell + 1] - starts_[cell] > near.size()) return std::nullopt;

  // Without branches, as no processor can foresee them.
  size_t count = 0;
  for (uint32_t i = starts_[cell]; i < starts_[cell + 1]; ++i) {
    const Strip& strip = strips_[members_[i]];
    near[count] = members_[i];
    count += strip.SquaredDistance(point_m) <= Square(strip.outer_m);
  }
  Found found = {{near.data(), count}};
  bool level = true;
  bool on_one = false;
  for (const int segment : found.segments) {
    const Strip& strip = strips_[segment];
    const double part = strip.PartAt(point_m);
    level &= strip.level_z_m == strips_[near[0]].level_z_m;
    on_one |= part > 0 && part < 1 &&
              strip.SquaredDistance(point_m) < Square(strip.inner_m);
  }
  if (level && on_one) found.level_z_m = strips_[near[0]].level_z_m;
  return found;
}

}  // namespace roadlens::map

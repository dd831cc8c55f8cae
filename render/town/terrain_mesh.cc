// Cuts the terrain into squares that are nearly flat. Each is drawn through the
// corners of all its neighbours, which leaves no cracks.

#include <cmath>
#include <map>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/parallel.h"
#include "core/random.h"
#include "render/town/ground_mesh.h"
#include "render/town/terrain.h"

namespace roadlens::render {
namespace {

constexpr double kChunkM = 4 * Terrain::kTileM;
// Less than the terrain's clearance under roads, so it cannot rise through one.
constexpr double kMaxRiseM = 0.02;
constexpr double kMaxSagM = 0.12;

// In steps of the terrain's grid.
struct Plot {
  Cell corner;
  int side;
  Vec3f crop{1};  // Multiplies the colour of grass.

  Cell At(int x, int y) const { return {corner.first + x, corner.second + y}; }
  std::array<Cell, 4> Corners() const {
    return {At(0, 0), At(side, 0), At(side, side), At(0, side)};
  }
};

// Away from the roads, blocks of tiles are fields.
Vec3f CropOf(Cell tile) {
  constexpr std::array<Vec3f, 7> kCrops = {{{1, 1, 1},
                                            {1, 1, 1},
                                            {2.4F, 1.6F, 1.9F},
                                            {0.7F, 0.85F, 0.75F},
                                            {1.45F, 1.25F, 1.1F},
                                            {1.3F, 0.88F, 1.4F},
                                            {0.9F, 1.1F, 0.9F}}};
  const int column = tile.first >> 1;
  const int row = (tile.second + 3 * column) >> (1 + (column & 1));
  return kCrops[Mix(column, row) % kCrops.size()];
}

bool IsFlat(const Terrain& terrain, Plot square) {
  std::array<double, 4> z_m;
  for (int i = 0; i < 4; ++i) z_m[i] = terrain.NodeHeight(square.Corners()[i]);
  const double twist_m = std::abs(z_m[0] - z_m[1] + z_m[2] - z_m[3]) / 4;
  if (twist_m > kMaxRiseM) return false;
  const double side = square.side;
  for (int y = 0; y <= square.side; ++y) {
    for (int x = 0; x <= square.side; ++x) {
      const double rise_m =
          std::lerp(std::lerp(z_m[0], z_m[1], x / side),
                    std::lerp(z_m[3], z_m[2], x / side), y / side) -
          terrain.NodeHeight(square.At(x, y));
      if (rise_m > kMaxRiseM || rise_m < -kMaxSagM) return false;
    }
  }
  return true;
}

void Divide(const Terrain& terrain, Plot square, std::vector<Plot>& flats) {
  if (square.side == 1 || IsFlat(terrain, square)) {
    return flats.push_back(square);
  }
  const int half = square.side / 2;
  for (const Cell& corner : Plot{square.corner, half}.Corners()) {
    Divide(terrain, {corner, half}, flats);
  }
}

// Appends `from` and the used nodes between it and `to`. If any is used, so is
// the middle one.
void WalkEdge(const absl::flat_hash_set<Cell>& used, Cell from, Cell to,
              int steps, std::vector<Cell>& rim) {
  const Cell middle((from.first + to.first) / 2, (from.second + to.second) / 2);
  if (steps == 1 || !used.contains(middle)) return rim.push_back(from);
  WalkEdge(used, from, middle, steps / 2, rim);
  WalkEdge(used, middle, to, steps / 2, rim);
}

Mesh DrawSquares(const Terrain& terrain, const std::vector<Plot>& squares,
                 const absl::flat_hash_set<Cell>& used, GroundMesh ground) {
  absl::flat_hash_map<Cell, Vertex> vertices;
  const auto vertex = [&](Cell node) {
    const auto [entry, fresh] = vertices.try_emplace(node);
    if (!fresh) return entry->second;
    const auto height = [&](int x, int y) {
      return terrain.NodeHeight({node.first + x, node.second + y});
    };
    const Vec3 normal(height(-1, 0) - height(1, 0),
                      height(0, -1) - height(0, 1), 2 * Terrain::kStepM);
    return entry->second =
               ground.Grass({CornerOf(node, Terrain::kStepM), height(0, 0)},
                            glm::normalize(normal));
  };
  const MaterialPtr& grass = ground.palette().grass;
  std::vector<Cell> rim;
  for (const Plot& square : squares) {
    rim.clear();
    const std::array<Cell, 4> corners = square.Corners();
    for (int i = 0; i < 4; ++i) {
      WalkEdge(used, corners[i], corners[(i + 1) % 4], square.side, rim);
    }
    const auto sown = [&](Cell node) {
      Vertex corner = vertex(node);
      corner.color *= square.crop;
      return corner;
    };
    const bool plain = rim.size() == 4;
    const Vertex hub =
        sown(plain ? rim[0] : square.At(square.side / 2, square.side / 2));
    for (size_t i = plain; i < rim.size() - plain; ++i) {
      ground.mesh().AddTriangle(grass, hub, sown(rim[i]),
                                sown(rim[(i + 1) % rim.size()]));
    }
  }
  return std::move(ground).Finish();
}

}  // namespace

void Terrain::Draw(const Palette& palette, SceneParts& parts) const {
  std::vector<std::vector<Plot>> flats(tiles_.size());
  ParallelRuns(static_cast<int>(tiles_.size()), 16, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const auto [x, y] = tiles_[i].cell;
      const Plot whole{{x * kTileSteps, y * kTileSteps}, kTileSteps};
      if (tiles_[i].near_road) {
        Divide(*this, whole, flats[i]);
      } else {
        flats[i] = {{whole.corner, whole.side, CropOf(tiles_[i].cell)}};
      }
    }
  });
  absl::flat_hash_set<Cell> used;
  std::map<Cell, std::vector<Plot>> by_chunk;
  for (const std::vector<Plot>& squares : flats) {
    for (const Plot& square : squares) {
      for (const Cell& corner : square.Corners()) used.insert(corner);
      by_chunk[CellAt(CornerOf(square.corner, kStepM), kChunkM)].push_back(
          square);
    }
  }
  const std::vector chunks(std::make_move_iterator(by_chunk.begin()),
                           std::make_move_iterator(by_chunk.end()));
  AddGround(
      static_cast<int>(chunks.size()),
      [&](int i) {
        return Vec3(CornerOf(chunks[i].first, kChunkM) + kChunkM / 2,
                    std::round(NodeHeight(chunks[i].second.front().corner)));
      },
      [&](int i, const Vec3& origin_m) {
        Model model;
        model.levels.push_back({DrawSquares(*this, chunks[i].second, used,
                                            GroundMesh(origin_m, palette))});
        return model;
      },
      parts);
}

}  // namespace roadlens::render

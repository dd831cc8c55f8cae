#ifndef ROADLENS_TESTS_BENCH_PEERS_SOUP_H_
#define ROADLENS_TESTS_BENCH_PEERS_SOUP_H_

#include <array>
#include <cstdint>
#include <vector>

#include "core/snapshot.h"
#include "render/raster/draw_list.h"

namespace roadlens::bench {

// The triangles that our rasterizer is given for one view, in the form that is
// fastest for a peer: already placed, culled to the frustum meshlet by meshlet,
// and in as few batches as possible, each front to back.
struct Soup {
  struct Attributes {
    Vec2f uv;
    Vec3f normal;
    Vec3f color;
  };
  struct Batch {
    bool double_sided = false;
    bool cutout = false;
    const render::Texture* texture = nullptr;  // May be null.
    int level = 0;  // Of a cut-out's texture, unless the soup is for colour.
    std::vector<std::array<uint32_t, 3>> triangles;
  };

  int64_t TriangleCount() const;

  render::View view;
  std::vector<Vec3f> positions_m;  // From the eye, along the world's axes.
  // For each position:
  std::vector<Attributes> attributes;
  std::vector<Tag> tags;
  std::vector<Batch> batches;  // Cut-outs come last.
};

enum class SoupUse { kVisibility, kColor };

Soup MakeSoup(const render::Scene& town, const Snapshot& snapshot,
              const render::View& view, SoupUse use = SoupUse::kVisibility);

// Unpadded rows from the top, as in render::ShotBuffers.
struct Labels {
  std::vector<float> depth_m;
  std::vector<uint8_t> tags;
};

// The share of pixels with the same tag, and a depth within 0.1%.
double Agreement(const Labels& a, const Labels& b);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_PEERS_SOUP_H_

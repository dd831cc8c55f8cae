#ifndef ROADLENS_TESTS_BENCH_TILED_MAP_H_
#define ROADLENS_TESTS_BENCH_TILED_MAP_H_

#include <string>

#include "core/vector.h"

namespace roadlens::bench {

// An OpenDRIVE file with unconnected copies of a map on a grid, `pitch_m`
// apart. The first copy is the original, and comes first in the file.
std::string TileMap(const std::string& xodr, int columns, int rows,
                    const Vec2& pitch_m);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_TILED_MAP_H_

#ifndef ROADLENS_RENDER_TOWN_TOWN_H_
#define ROADLENS_RENDER_TOWN_TOWN_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "render/scene/scene.h"

namespace roadlens::map {
class Map;
}  // namespace roadlens::map

namespace roadlens::render {

struct TownSettings {
  uint64_t seed = 0;

  auto operator<=>(const TownSettings&) const = default;
};

// Builds the roads of `map` and a place around them. The result depends only on
// the arguments. Returns InvalidArgument, naming it, for a setting out of
// range.
absl::StatusOr<std::shared_ptr<const Scene>> BuildTown(
    const map::Map& map, const TownSettings& settings);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_TOWN_H_

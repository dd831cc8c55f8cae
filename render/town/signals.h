#ifndef ROADLENS_RENDER_TOWN_SIGNALS_H_
#define ROADLENS_RENDER_TOWN_SIGNALS_H_

#include <cstdint>

#include "core/tag.h"
#include "render/scene/scene.h"

namespace roadlens::map {
class Map;
}  // namespace roadlens::map

namespace roadlens::render {

// Signal i of a map owns the kIdsPerSignal ids from kFirstSignalId +
// i * kIdsPerSignal: its plate or pole head, then the head on its arm. Other
// scenery stays below kFirstSignalId.
// The ids from kFirstRiderId up are riders'.
inline constexpr uint32_t kFirstSignalId = kFirstSceneryId + (1U << 30);
inline constexpr uint32_t kIdsPerSignal = 2;

// Adds the traffic lights and signs of `map`, on their poles, with a box for
// each head and plate.
void AddSignals(const map::Map& map, SceneParts& parts);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_SIGNALS_H_

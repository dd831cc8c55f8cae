#ifndef ROADLENS_RENDER_TOWN_BOUND_ASSETS_H_
#define ROADLENS_RENDER_TOWN_BOUND_ASSETS_H_

// The operator's assets in a town.

#include "render/assets/registry.h"
#include "render/scene/scene.h"
#include "render/town/palette.h"

namespace roadlens::render {

// Gives `palette` the texture sets and the tree that are bound.
void BindAssets(const Registry& assets, Palette& palette);

// Adds the meshes and lamps of `package`, which the parts keep alive.
void AddPackage(const std::shared_ptr<const Package>& package,
                double near_distance_m, SceneParts& parts);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_BOUND_ASSETS_H_

#ifndef ROADLENS_RENDER_SHADE_ENVIRONMENT_H_
#define ROADLENS_RENDER_SHADE_ENVIRONMENT_H_

#include <array>

#include "core/snapshot.h"
#include "render/scene/scene.h"
#include "render/shade/fog.h"
#include "render/shade/light.h"
#include "render/shade/shadows.h"
#include "render/shade/sky.h"

namespace roadlens::render {

// The light of one tick, shared by its cameras. Thread-safe. The arguments must
// outlive it.
struct Environment {
  Environment(const Scene& town, ShadowCache& town_shadows, const Scene& actors,
              const Snapshot& snapshot, const SkyImage* sky_image = nullptr);

  const Snapshot& snapshot;
  std::array<const Scene*, 2> scenes;
  Sun sun;
  Sky sky;
  Fog fog;
  Wetness wetness;
  Shadows shadows;
  // About what a light meter would read in the street.
  float typical_nits;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_ENVIRONMENT_H_

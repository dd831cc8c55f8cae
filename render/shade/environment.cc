#include "render/shade/environment.h"

namespace roadlens::render {
namespace {

constexpr float kLitStreetNits = 0.8F;

}  // namespace

Environment::Environment(const Scene& town, ShadowCache& town_shadows,
                         const Scene& actors, const Snapshot& snapshot,
                         const SkyImage* sky_image)
    : snapshot(snapshot),
      scenes{&town, &actors},
      sun(MakeSun(snapshot.weather)),
      sky(MakeSky(snapshot.weather, sun, snapshot.time_s, sky_image)),
      fog(MakeFog(snapshot.weather, town.street_level_m())),
      wetness(MakeWetness(snapshot.weather)),
      shadows(town, town_shadows, actors, sun.direction),
      typical_nits(Luminance(sky.ground_nits + 0.2F * sky.ambient_nits.mean) +
                   kLitStreetNits) {}

}  // namespace roadlens::render

#ifndef ROADLENS_RENDER_SCENE_SKY_IMAGE_H_
#define ROADLENS_RENDER_SCENE_SKY_IMAGE_H_

#include <array>
#include <vector>

namespace roadlens::render {

// A photographed sky without its sun, in nits for each lux that it throws on
// level ground. Its brightest side is toward +x.
struct SkyImage {
  // A stereographic view from below. A unit ray is at (x, y) / (1 + z), where
  // -1 is the first texel and 1 the last.
  struct Map {
    int size = 0;
    std::array<std::vector<float>, 3> planes;  // Red, green and blue.
  };

  Map sharp;
  Map blurred;  // For reflections and ambient light.
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_SKY_IMAGE_H_

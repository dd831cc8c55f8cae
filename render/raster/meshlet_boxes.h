#ifndef ROADLENS_RENDER_RASTER_MESHLET_BOXES_H_
#define ROADLENS_RENDER_RASTER_MESHLET_BOXES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "render/image/plane.h"
#include "render/raster/setup.h"

namespace roadlens::render {

// Boxes and triangles round differently, and culling must never decide a pixel.
inline constexpr float kBoxMarginM = 2e-3F;

// Where the meshlets of one image's draws may show. One thread finds that for a
// draw when it first needs it, and narrows it as it sets meshlets up.
class MeshletBoxes {
 public:
  // For each of a draw's meshlets, its pixels as a PackedRect and the most
  // nearness that it has. Empty rectangles fill the last vector.
  struct Boxes {
    int32_t* lows;
    int32_t* highs;
    float* nearness;
  };

  // `draws` are those of all the image's jobs.
  explicit MeshletBoxes(std::span<const Draw> draws);

  Boxes Of(const RasterJob& job, int draw_index) {
    const int number = job.first_draw + draw_index;
    const int at = job.draws[draw_index].first_slot + kMeshPadding * number;
    const Boxes boxes{&rects_.At(at, 0), &rects_.At(at, 1),
                      &nearness_.At(at, 0)};
    if (is_found_[number] == 0) Find(job, draw_index, boxes);
    return boxes;
  }

 private:
  void Find(const RasterJob& job, int draw_index, const Boxes& boxes);

  std::vector<uint8_t> is_found_;
  Plane<int32_t> rects_;
  Plane<float> nearness_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_MESHLET_BOXES_H_

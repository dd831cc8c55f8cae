#include "render/lens/make_patch.h"

#include <algorithm>

namespace roadlens::render {
namespace {

// The mean move on the face for a step of (x, y) pixels in the image.
Vec2f MeanStepPx(const LensPatch& patch, int step_x, int step_y) {
  Vec2f sum_px(0);
  float count = 0;
  for (int y = 0; y + step_y < kPatchHeight; ++y) {
    for (int x = 0; x + step_x < kPatchWidth; ++x) {
      const PatchPlace from(x, y), to(x + step_x, y + step_y);
      const LensPatch::Rays& a = patch.rays[from.block];
      const LensPatch::Rays& b = patch.rays[to.block];
      if (a.cosine[from.at] == 0 || b.cosine[to.at] == 0) continue;
      sum_px += Vec2f(b.x_px[to.at] - a.x_px[from.at],
                      b.y_px[to.at] - a.y_px[from.at]);
      ++count;
    }
  }
  return sum_px / std::max(count, 1.0F);
}

}  // namespace

void BoundPatch(const Pinhole& face, LensPatch& patch) {
  const Vec2f per_x = MeanStepPx(patch, 1, 0) / float{kSubpixels};
  const Vec2f per_y = MeanStepPx(patch, 0, 1) / float{kSubpixels};
  Vec2f spread_px(0);
  for (int i = 0; i < kMaxSamples; ++i) {
    const Vec2f offset(kSampleOffsets[i][0], kSampleOffsets[i][1]);
    patch.sample_offsets_px[i] = per_x * offset.x + per_y * offset.y;
    spread_px = glm::max(spread_px, glm::abs(patch.sample_offsets_px[i]));
  }
  spread_px += 0.02F;  // For snapping and rounding.
  const Vec2f size_px(face.width, face.height);
  patch.face_pixels = {face.width, face.height, 0, 0};
  for (int block = 0; block < kPatchBlocks; ++block) {
    const LensPatch::Rays& rays = patch.rays[block];
    Vec2f low_px = size_px, high_px = -size_px;
    for (int at = 0; at < kBlockPixels; ++at) {
      if (rays.cosine[at] == 0) continue;
      const Vec2f point_px(rays.x_px[at], rays.y_px[at]);
      low_px = glm::min(low_px, point_px - spread_px);
      high_px = glm::max(high_px, point_px + spread_px);
    }
    if (low_px.x > high_px.x) continue;
    patch.middle_x_px[block] = (low_px.x + high_px.x) / 2;
    patch.middle_y_px[block] = (low_px.y + high_px.y) / 2;
    patch.reach_x_px[block] = (high_px.x - low_px.x) / 2;
    patch.reach_y_px[block] = (high_px.y - low_px.y) / 2;
    const glm::ivec2 first(glm::max(low_px + size_px / 2.0F, 0.0F));
    const glm::ivec2 end(glm::min(high_px + size_px / 2.0F + 1.0F, size_px));
    const Rect pixels{first.x, first.y, end.x, end.y};
    patch.lows[block] = PackedRect(pixels).low;
    patch.highs[block] = PackedRect(pixels).high;
    patch.face_pixels = Union(patch.face_pixels, pixels);
  }
}

}  // namespace roadlens::render

#ifndef ROADLENS_RENDER_LENS_MAKE_PATCH_H_
#define ROADLENS_RENDER_LENS_MAKE_PATCH_H_

#include "render/lens/lens.h"
#include "render/lens/patch.h"

namespace roadlens::render {

// Where a pixel of a tile is kept in a patch.
struct PatchPlace {
  PatchPlace(int x, int y)
      : block(y / kBlockHeight * (kPatchWidth / kBlockWidth) + x / kBlockWidth),
        at(y % kBlockHeight * kBlockWidth + x % kBlockWidth) {}

  int block, at;
};

// Fills in all that follows from a patch's rays.
void BoundPatch(const Pinhole& face, LensPatch& patch);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_LENS_MAKE_PATCH_H_

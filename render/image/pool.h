#ifndef ROADLENS_RENDER_IMAGE_POOL_H_
#define ROADLENS_RENDER_IMAGE_POOL_H_

#include <cstddef>

// The buffers of render/image/plane.h are kept for reuse when released.

namespace roadlens::render {

// Enough for the working planes of a 4K frame.
inline constexpr size_t kMaxIdleBufferBytes = size_t{768} << 20;

// Frees those that are not in use. Thread-safe.
void ReleaseIdleBuffers();

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_IMAGE_POOL_H_

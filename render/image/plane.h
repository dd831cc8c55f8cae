#ifndef ROADLENS_RENDER_IMAGE_PLANE_H_
#define ROADLENS_RENDER_IMAGE_PLANE_H_

#include <cstddef>
#include <memory>

namespace roadlens::render {

// Rows are padded to a multiple of this many values and aligned to match, so
// kernels need no tail loop.
inline constexpr int kRowAlignment = 16;

constexpr int PaddedWidth(int width) {
  return (width + kRowAlignment - 1) / kRowAlignment * kRowAlignment;
}

struct BufferReleaser {
  size_t bytes = 0;
  void operator()(std::byte* data) const;
};
using Buffer = std::unique_ptr<std::byte[], BufferReleaser>;

// Returns 64-byte aligned memory with unspecified contents. Released buffers
// are reused, so steady rendering neither allocates nor faults pages in.
// Thread-safe.
Buffer AcquireBuffer(size_t bytes);

// One channel of an image, from the buffer pool. New values, padding included,
// are unspecified and must never reach an output.
template <typename T>
class Plane {
 public:
  Plane() = default;
  Plane(int width, int height)
      : width_(width),
        height_(height),
        // The spare row lets a kernel load one vector past the last value.
        buffer_(AcquireBuffer(sizeof(T) * PaddedWidth(width) * (height + 1))) {}

  bool empty() const { return buffer_ == nullptr; }
  int width() const { return width_; }
  int height() const { return height_; }
  int stride() const { return PaddedWidth(width_); }

  T* Row(int y) { return reinterpret_cast<T*>(buffer_.get()) + Offset(y); }
  const T* Row(int y) const {
    return reinterpret_cast<const T*>(buffer_.get()) + Offset(y);
  }
  T& At(int x, int y) { return Row(y)[x]; }
  const T& At(int x, int y) const { return Row(y)[x]; }

 private:
  ptrdiff_t Offset(int y) const { return static_cast<ptrdiff_t>(y) * stride(); }

  int width_ = 0;
  int height_ = 0;
  Buffer buffer_;
};

// Linear light with sRGB primaries.
struct RgbPlanes {
  RgbPlanes() = default;
  RgbPlanes(int width, int height)
      : r(width, height), g(width, height), b(width, height) {}

  Plane<float> r, g, b;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_IMAGE_PLANE_H_

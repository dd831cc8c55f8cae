#include "render/sensor/encode_files.h"

#include <libdeflate.h>
#include <turbojpeg.h>

#include <bit>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/check.h"
#include "core/status.h"
#include "render/image/plane.h"

namespace {

// What stb_image_write has allocated on this thread.
thread_local std::vector<roadlens::render::Buffer> allocated;

// The pool matches sizes exactly, and that of a file varies from frame to
// frame.
void* Allocate(size_t size) {
  return allocated
      .emplace_back(roadlens::render::AcquireBuffer(std::bit_ceil(size)))
      .get();
}

void Free(void* data) {
  std::erase_if(allocated,
                [&](const auto& each) { return each.get() == data; });
}

unsigned char* Deflate(unsigned char* data, int size, int* out_size,
                       int /*quality*/) {
  constexpr int kFastest = 1;
  thread_local const std::unique_ptr<libdeflate_compressor,
                                     decltype(&libdeflate_free_compressor)>
      compressor(libdeflate_alloc_compressor(kFastest),
                 libdeflate_free_compressor);
  if (compressor == nullptr) return nullptr;
  const size_t bound = libdeflate_zlib_compress_bound(compressor.get(), size);
  auto* out = static_cast<unsigned char*>(Allocate(bound));
  *out_size = static_cast<int>(
      libdeflate_zlib_compress(compressor.get(), data, size, out, bound));
  return out;
}

}  // namespace

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#define STBIW_MALLOC Allocate
#define STBIW_FREE Free
#define STBIW_REALLOC  // Only its own deflate reallocates.
#define STBIW_ZLIB_COMPRESS Deflate
#define STBIW_CRC32(data, size) libdeflate_crc32(0, data, size)
#include <stb/stb_image_write.h>

namespace roadlens::render {

absl::StatusOr<std::string> WritePng(std::span<const uint8_t> pixels, int width,
                                     int height) {
  // Searching for each row's best filter triples the time.
  constexpr int kUpFilter = 2;
  [[maybe_unused]] static const int once = stbi_write_force_png_filter =
      kUpFilter;
  const int channels = static_cast<int>(pixels.size() / width / height);
  std::string file;
  const auto append = [](void* to, void* data, int size) {
    static_cast<std::string*>(to)->append(static_cast<char*>(data), size);
  };
  if (stbi_write_png_to_func(append, &file, width, height, channels,
                             pixels.data(), 0) == 0) {
    return absl::ResourceExhaustedError("no memory to write a PNG");
  }
  return file;
}

absl::StatusOr<std::string> WriteJpeg(std::span<const uint8_t> rgb, int width,
                                      int height, int quality) {
  RETURN_IF_ERROR(CheckRange("jpeg_quality", quality, 1, 100));
  const std::unique_ptr<void, decltype(&tjDestroy)> compressor(tjInitCompress(),
                                                               tjDestroy);
  const int chroma = quality > 90 ? TJSAMP_444 : TJSAMP_420;
  auto size = tjBufSize(width, height, chroma);
  const Buffer buffer = AcquireBuffer(size);
  auto* file = reinterpret_cast<unsigned char*>(buffer.get());
  if (tjCompress2(compressor.get(), rgb.data(), width, 0, height, TJPF_RGB,
                  &file, &size, chroma, quality, TJFLAG_NOREALLOC) != 0) {
    return absl::InternalError(absl::StrCat("cannot write a JPEG: ",
                                            tjGetErrorStr2(compressor.get())));
  }
  return std::string(reinterpret_cast<const char*>(file), size);
}

}  // namespace roadlens::render

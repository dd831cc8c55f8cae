#ifndef ROADLENS_RENDER_ASSETS_IMAGE_FILE_H_
#define ROADLENS_RENDER_ASSETS_IMAGE_FILE_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "render/assets/files.h"

namespace roadlens::render {

inline constexpr int kMaxImageSide = 8192;

template <typename Channel>
struct DecodedImage {
  int width = 0;
  int height = 0;
  std::shared_ptr<const Channel[]> channels;  // Rows from the top.
};

// These give DataLoss for a file that is damaged, cut short or too large.
// A PNG or JPEG, as red, green, blue and alpha.
absl::StatusOr<DecodedImage<uint8_t>> DecodeImage(const FileBytes& file);
// A Radiance picture, as red, green and blue.
absl::StatusOr<DecodedImage<float>> DecodeRadiance(const FileBytes& file);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_IMAGE_FILE_H_

#include "render/assets/image_file.h"

#include <stb/stb_image.h>

#include <algorithm>
#include <type_traits>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"

namespace roadlens::render {
namespace {

// stb pads a short JPEG or Radiance file with zeros and reports success, so it
// reads through this, which notices.
struct Stream {
  static int Read(void* user, char* to, int size) {
    Stream& stream = *static_cast<Stream*>(user);
    stream.overrun |= stream.rest.empty();
    if (stream.overrun && stream.is_radiance) {
      // Zeros would be empty runs, which stb reads for ever.
      *to = 1;
      return 1;
    }
    const size_t count = stream.rest.copy(to, size);
    stream.rest.remove_prefix(count);
    return static_cast<int>(count);
  }
  static void Skip(void* user, int count) {
    absl::string_view& rest = static_cast<Stream*>(user)->rest;
    rest.remove_prefix(std::min<size_t>(count, rest.size()));
  }
  static int AtEnd(void* user) {
    return static_cast<Stream*>(user)->rest.empty() ? 1 : 0;
  }

  absl::string_view rest;
  bool is_radiance = false;
  bool overrun = false;
};

template <typename Channel, typename Load>
absl::StatusOr<DecodedImage<Channel>> Decode(const FileBytes& file, Load load,
                                             int channels) {
  DecodedImage<Channel> image;
  int in_file = 0;
  if (stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(file.bytes.data()),
                            static_cast<int>(file.bytes.size()), &image.width,
                            &image.height, &in_file) == 0)
    return Corrupt(file.name, "the image's header is damaged or too large");
  if (std::min(image.width, image.height) < 1 ||
      std::max(image.width, image.height) > kMaxImageSide) {
    return Corrupt(file.name,
                   absl::StrFormat("the image is %d x %d; expected sides from "
                                   "1 to %d",
                                   image.width, image.height, kMaxImageSide));
  }
  Stream stream{file.bytes, std::is_same_v<Channel, float>};
  const stbi_io_callbacks callbacks{Stream::Read, Stream::Skip, Stream::AtEnd};
  image.channels.reset(load(&callbacks, &stream, &image.width, &image.height,
                            &in_file, channels),
                       stbi_image_free);
  if (stream.overrun) return Corrupt(file.name, "the image is cut short");
  if (!image.channels) return Corrupt(file.name, "the image is damaged");
  return image;
}

}  // namespace

absl::StatusOr<DecodedImage<uint8_t>> DecodeImage(const FileBytes& file) {
  if (!absl::StartsWith(file.bytes, "\x89PNG") &&
      !absl::StartsWith(file.bytes, "\xff\xd8"))
    return Corrupt(file.name, "expected a PNG or JPEG image");
  return Decode<uint8_t>(file, stbi_load_from_callbacks, 4);
}

absl::StatusOr<DecodedImage<float>> DecodeRadiance(const FileBytes& file) {
  if (!absl::StartsWith(file.bytes, "#?"))
    return Corrupt(file.name, "expected a Radiance .hdr image");
  return Decode<float>(file, stbi_loadf_from_callbacks, 3);
}

}  // namespace roadlens::render

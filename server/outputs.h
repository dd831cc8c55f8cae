#ifndef ROADLENS_SERVER_OUTPUTS_H_
#define ROADLENS_SERVER_OUTPUTS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "roadlens/v1/camera.pb.h"

namespace roadlens::server {

// A request for an image, checked and with its defaults filled in.
struct ImageSpec {
  v1::Output output;
  v1::Format format;
  v1::Compression compression;
  int jpeg_quality;
  int layout = 0;       // In render/sensor/encode.h; 0 is the renderer's own.
  int pixel_bytes = 0;  // In the renderer's own layout.

  bool IsAsRendered() const {
    return layout == 0 && compression == v1::COMPRESSION_NONE;
  }
};

// What is wanted from one camera.
struct Outputs {
  std::vector<ImageSpec> images;
  bool boxes = false;

  // A bound on what each pixel adds to the reply, before compression.
  int MostPixelBytes() const;
};

// InvalidArgument if there is none, if one is repeated, or if an encoding does
// not suit its output.
absl::StatusOr<Outputs> ReadOutputs(
    const google::protobuf::RepeatedPtrField<v1::OutputRequest>& requests);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_OUTPUTS_H_

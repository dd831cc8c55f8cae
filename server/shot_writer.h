#ifndef ROADLENS_SERVER_SHOT_WRITER_H_
#define ROADLENS_SERVER_SHOT_WRITER_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "render/image/plane.h"
#include "render/sensor/camera_attributes.h"
#include "render/sensor/capture.h"
#include "roadlens/v1/camera.pb.h"

namespace roadlens::server {

// An OutputRequest that is checked and has its defaults filled in.
struct OutputSpec {
  v1::Output output;
  v1::Format format;
  v1::Compression compression;
  int jpeg_quality;
};

// InvalidArgument if there is none, if one is repeated, or if an encoding does
// not suit its output.
absl::StatusOr<std::vector<OutputSpec>> ReadOutputs(
    const google::protobuf::RepeatedPtrField<v1::OutputRequest>& requests);

// Fills one Shot: Render, then Encode for each of its images. An image in the
// renderer's own format is rendered straight into the message.
class ShotWriter {
 public:
  // `outputs` and `shot` must outlive it.
  ShotWriter(std::span<const OutputSpec> outputs,
             const render::Intrinsics& intrinsics, v1::Shot& shot);

  void Render(const render::Frame& frame, const render::Camera& camera);

  // Different images may be encoded at the same time.
  absl::Status Encode(int image) const;

 private:
  // Points the renderer at `memory`, or if that is null, at scratch memory.
  void Bind(v1::Output output, void* memory);

  std::span<const OutputSpec> outputs_;
  v1::Shot& shot_;
  size_t pixels_;
  render::ShotBuffers buffers_;
  std::vector<render::Buffer> scratch_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_SHOT_WRITER_H_

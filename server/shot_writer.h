#ifndef ROADLENS_SERVER_SHOT_WRITER_H_
#define ROADLENS_SERVER_SHOT_WRITER_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "render/image/plane.h"
#include "render/sensor/camera_attributes.h"
#include "render/sensor/capture.h"
#include "roadlens/v1/camera.pb.h"
#include "server/outputs.h"

namespace roadlens::server {

// Fills one Shot: Render, then Encode for each of its images. An image in the
// renderer's own format is rendered straight into the message.
class ShotWriter {
 public:
  // `outputs` and `shot` must outlive it.
  ShotWriter(const Outputs& outputs, const render::Intrinsics& intrinsics,
             v1::Shot& shot);

  absl::Status Render(const render::Frame& frame, const render::Camera& camera);

  // Different images may be encoded at the same time.
  absl::Status Encode(int image) const;

 private:
  std::span<std::byte> Scratch(size_t bytes);

  const Outputs& outputs_;
  v1::Shot& shot_;
  render::ShotBuffers buffers_;
  std::vector<render::Buffer> scratch_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_SHOT_WRITER_H_

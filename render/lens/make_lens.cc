#include "render/lens/make_lens.h"

#include "render/lens/pinhole_lens.h"

namespace roadlens::render {

absl::StatusOr<std::shared_ptr<const Lens>> MakeLens(
    const Calibration& calibration) {
  if (calibration == Calibration{.frame = calibration.frame}) {
    return MakePinholeLens(calibration.frame);
  }
  return absl::UnimplementedError("only undistorted pinholes are supported");
}

}  // namespace roadlens::render

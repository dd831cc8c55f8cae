#include "server/simd.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/errors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/simd.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace roadlens::server::HWY_NAMESPACE {
int64_t RunningTarget() { return HWY_TARGET; }
}  // namespace roadlens::server::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::server {

HWY_EXPORT(RunningTarget);

std::string SimdTargetName() {
  return absl::AsciiStrToLower(
      hwy::TargetName(HWY_DYNAMIC_DISPATCH(RunningTarget)()));
}

absl::Status PinSimdTarget(const std::string& name) {
  if (name == "auto") return absl::OkStatus();
  std::string choices = "one that this processor has: auto";
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (absl::EqualsIgnoreCase(name, hwy::TargetName(target))) {
      // Unlike DisableTargets, this outlasts later calls to SupportedTargets.
      hwy::SetSupportedTargetsForTest(target);
      return absl::OkStatus();
    }
    choices += ", " + absl::AsciiStrToLower(hwy::TargetName(target));
  }
  return BadField("--simd", Quoted(name), choices);
}

}  // namespace roadlens::server
#endif

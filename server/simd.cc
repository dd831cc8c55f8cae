#include "server/simd.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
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

absl::Status MatchLibmToSimdTarget(char** argv) {
  constexpr char kVariable[] = "GLIBC_TUNABLES";
  constexpr char kWithoutFma[] = "glibc.cpu.hwcaps=-FMA,-FMA4";
  const absl::string_view given =
      absl::NullSafeStringView(std::getenv(kVariable));
  if (!HWY_ARCH_X86 || SimdTargetName() == "avx2" ||
      absl::EndsWith(given, kWithoutFma)) {
    return absl::OkStatus();
  }
  setenv(kVariable,
         absl::StrCat(given, given.empty() ? "" : ":", kWithoutFma).c_str(), 1);
  std::error_code ignored;  // execv then fails.
  execv(std::filesystem::read_symlink("/proc/self/exe", ignored).c_str(), argv);
  return absl::ErrnoToStatus(errno, "cannot start again for --simd");
}

}  // namespace roadlens::server
#endif

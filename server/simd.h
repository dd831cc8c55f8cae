#ifndef ROADLENS_SERVER_SIMD_H_
#define ROADLENS_SERVER_SIMD_H_

#include <string>

#include "absl/status/status.h"

namespace roadlens::server {

// The SIMD target that kernels run on now, in lower case, such as "avx2".
std::string SimdTargetName();

// Makes every kernel run on the target `name`; "auto" leaves the best. Call it
// once, before any work. InvalidArgument, with the choices, if this build or
// this processor lacks the target.
absl::Status PinSimdTarget(const std::string& name);

// glibc has its own choice of code for sin, exp and the like, and its results
// differ with fused multiply-add. For a target without that, this starts the
// program again with `argv`, and with glibc told to do without as well.
absl::Status MatchLibmToSimdTarget(char** argv);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_SIMD_H_

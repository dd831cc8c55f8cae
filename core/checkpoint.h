#ifndef ROADLENS_CORE_CHECKPOINT_H_
#define ROADLENS_CORE_CHECKPOINT_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/world.h"

namespace roadlens {

// All of `state` as opaque bytes, about 280 for each actor. A world restored
// from them renders and advances exactly as the original.
std::string SaveCheckpoint(const WorldState& state);

// InvalidArgument if the bytes are damaged, hold a state that no ticks could
// have made, or come from a map without `signal_count` signals.
absl::StatusOr<WorldState> LoadCheckpoint(absl::string_view bytes,
                                          int signal_count);

}  // namespace roadlens

#endif  // ROADLENS_CORE_CHECKPOINT_H_

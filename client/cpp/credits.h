#ifndef ROADLENS_CLIENT_CPP_CREDITS_H_
#define ROADLENS_CLIENT_CPP_CREDITS_H_

#include <filesystem>

#include "absl/status/status.h"
#include "roadlens/v1/camera.pb.h"

namespace roadlens::client {

// Adds to the folder's CREDITS.txt a line for each credit of `shot` that it
// lacks. Makes no file for a shot that owes none.
absl::Status WriteCredits(const std::filesystem::path& folder,
                          const v1::Shot& shot);

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_CREDITS_H_

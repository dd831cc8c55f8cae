#ifndef ROADLENS_SERVER_ASSET_CALLS_H_
#define ROADLENS_SERVER_ASSET_CALLS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "roadlens/v1/assets.pb.h"
#include "server/backend.h"

namespace roadlens::server {

// Gives a new world its first edits.
absl::Status StartWithEdits(Backend& backend, const v1::AssetEdits& edits,
                            World& world);

// Of the edits that `snapshot` is drawn with; 0 without any.
uint64_t EditsDigest(const Snapshot& snapshot);

absl::Status UpdateAssets(Backend& backend,
                          const v1::UpdateAssetsRequest& request,
                          v1::UpdateAssetsResponse& response);

absl::Status ListAssets(Backend& backend, const v1::ListAssetsRequest& request,
                        v1::ListAssetsResponse& response);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_ASSET_CALLS_H_

#include "server/claims.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace roadlens::server {

void Claims::Measure(int64_t resident_bytes) {
  const int64_t change =
      resident_bytes - std::exchange(resident_bytes_, resident_bytes);
  // How far a claim can move that way.
  const auto reach = [&](const Claim& claim) {
    return change > 0 ? claim.bytes - claim.taken_bytes : -claim.taken_bytes;
  };
  int64_t all = 0;
  for (const Claim& claim : claims_) all += reach(claim);
  if (all == 0) return;
  const double share = std::min(1.0, static_cast<double>(change) / all);
  for (Claim& claim : claims_)
    claim.taken_bytes += std::llround(share * reach(claim));
}

int64_t Claims::TotalBytes() const {
  int64_t bytes = 0;
  for (const Claim& claim : claims_) bytes += claim.bytes;
  return bytes;
}

int64_t Claims::OutstandingBytes() const {
  int64_t bytes = 0;
  for (const Claim& claim : claims_) bytes += claim.bytes - claim.taken_bytes;
  return bytes;
}

}  // namespace roadlens::server

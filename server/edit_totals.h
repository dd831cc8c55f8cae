#ifndef ROADLENS_SERVER_EDIT_TOTALS_H_
#define ROADLENS_SERVER_EDIT_TOTALS_H_

#include <cstdint>
#include <mutex>

#include "absl/status/status.h"
#include "render/edits/override_cache.h"
#include "server/limits.h"

namespace roadlens::server {

// The asset edits of all worlds together. Thread-safe.
class EditTotals {
 public:
  // `limits` must outlive it.
  explicit EditTotals(const Limits& limits) : limits_(limits) {}

  // Changes the bytes of texture that one world has `claimed`, unless that
  // would pass a world's limit or the server's.
  absl::Status Claim(int64_t bytes, int64_t& claimed);

  // Records a change in one world's figures.
  void Add(const render::OverrideStats& before,
           const render::OverrideStats& after);
  render::OverrideStats stats() const;

 private:
  const Limits& limits_;
  mutable std::mutex mutex_;
  int64_t claimed_bytes_ = 0;
  render::OverrideStats stats_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_EDIT_TOTALS_H_

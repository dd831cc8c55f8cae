#ifndef ROADLENS_SERVER_MEMORY_H_
#define ROADLENS_SERVER_MEMORY_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/lease.h"
#include "server/limits.h"
#include "server/workers.h"

namespace roadlens::server {

// Keeps the process's resident memory under a limit. What it holds is measured,
// so nothing can be left out of the count; what work is about to take is
// estimated, and reserved first. Thread-safe.
class Memory {
 public:
  // `evict` frees one thing that is not in use, and returns false if none is.
  Memory(Limit limit_mib, std::function<bool()> evict);
  ~Memory();

  // Makes room for `what`: waits a little for other work, then frees caches.
  // Refuses it as LIMIT_EXCEEDED if even an empty server would have no room,
  // and else as OVERLOADED. The thread must hold no other reservation.
  absl::StatusOr<Lease> Reserve(int64_t bytes, absl::string_view what);
  // Small work passes however full the server is, as it may be what frees it.
  absl::StatusOr<Lease> ReserveIfLarge(int64_t bytes, absl::string_view what) {
    return bytes > (4 << 20) ? Reserve(bytes, what) : Lease();
  }

  // Reserves `bytes` and runs a build, which is stopped if it turns out to need
  // more than there is.
  absl::Status Build(int64_t bytes, absl::string_view what, Workers& workers,
                     absl::FunctionRef<absl::Status()> build);

  int64_t ResidentBytes() const;
  // What running work has reserved and not yet taken.
  int64_t ReservedBytes() const;

 private:
  struct Claim {
    int64_t bytes;
    // A build's claim shrinks as the process grows from `resident_before`.
    bool is_build;
    int64_t resident_before = 0;
  };

  absl::StatusOr<Lease> Reserve(Claim& claim, absl::string_view what);
  int64_t Outstanding(int64_t resident_bytes) const;
  // Frees what is idle until `is_enough`, or returns false.
  bool Relieve(absl::FunctionRef<bool()> is_enough);
  absl::Status NoRoom(absl::string_view need, bool for_now) const;

  const Limit limit_mib_;
  const int64_t limit_bytes_;
  const std::function<bool()> evict_;
  const int statm_;  // A descriptor of /proc/self/statm.
  const int64_t empty_bytes_;
  mutable std::mutex mutex_;
  std::condition_variable released_;
  std::list<Claim> claims_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_MEMORY_H_

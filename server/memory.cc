#include "server/memory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/status.h"
#include "render/image/pool.h"
#include "render/lens/make_lens.h"
#include "server/call.h"
#include "server/errors.h"

#ifdef ROADLENS_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

namespace roadlens::server {
namespace {

// How long to wait for other work before giving up warm caches.
constexpr std::chrono::seconds kPatience{2};

constexpr std::chrono::milliseconds kRecheckPeriod{50};

int64_t Mib(int64_t bytes) { return (bytes + (1 << 20) - 1) >> 20; }

// The allocator keeps freed pages for some seconds.
void ReturnFreedPages() {
#ifdef ROADLENS_JEMALLOC
  mallctl(absl::StrCat("arena.", MALLCTL_ARENAS_ALL, ".purge").c_str(), nullptr,
          nullptr, nullptr, 0);
#endif
}

}  // namespace

Memory::Memory(Limit limit_mib, std::function<bool()> evict)
    : limit_mib_(limit_mib),
      limit_bytes_(limit_mib.value << 20),
      evict_(std::move(evict)),
      statm_(open("/proc/self/statm", O_RDONLY | O_CLOEXEC)),
      least_bytes_(ResidentBytes()) {}

Memory::~Memory() { close(statm_); }

int64_t Memory::ResidentBytes() const {
  char text[128] = {};
  int64_t pages = 0;
  if (pread(statm_, text, sizeof(text) - 1, 0) > 0)
    std::sscanf(text, "%*d %" SCNd64, &pages);
  return pages * sysconf(_SC_PAGESIZE);
}

void Memory::KeepWhatIsResident() {
  ReturnFreedPages();
  least_bytes_ = ResidentBytes();
}

int64_t Memory::ReservedBytes() const {
  const std::lock_guard lock(mutex_);
  claims_.Measure(ResidentBytes());
  return claims_.OutstandingBytes();
}

bool Memory::Relieve(absl::FunctionRef<bool()> is_enough) {
  ReturnFreedPages();
  if (is_enough()) return true;
  render::ReleaseIdleLenses();
  render::ReleaseIdleBuffers();
  ReturnFreedPages();
  while (!is_enough()) {
    if (!evict_()) return false;
    render::ReleaseIdleBuffers();
    ReturnFreedPages();
    // Running work did not give that back, and will not take it again.
    const std::lock_guard lock(mutex_);
    claims_.Disregard(ResidentBytes());
  }
  return true;
}

absl::Status Memory::NoRoom(absl::string_view need, bool for_now) const {
  return WithReason(
      absl::ResourceExhaustedError(absl::StrFormat(
          "%s of memory, and %d MiB of the server's limit of %d (--%s) is in "
          "use",
          need, Mib(ResidentBytes() + ReservedBytes()), limit_mib_.value,
          limit_mib_.flag)),
      for_now ? "OVERLOADED" : "LIMIT_EXCEEDED");
}

absl::Status Memory::CheckCouldFit(int64_t bytes,
                                   absl::string_view what) const {
  if (least_bytes_ + bytes <= limit_bytes_) return absl::OkStatus();
  return WithReason(
      absl::ResourceExhaustedError(absl::StrFormat(
          "%s needs about %d MiB of memory, and the server itself takes %d MiB "
          "of its limit of %d (--%s)",
          what, Mib(bytes), Mib(least_bytes_), limit_mib_.value,
          limit_mib_.flag)),
      "LIMIT_EXCEEDED");
}

absl::StatusOr<Lease> Memory::Reserve(int64_t bytes, absl::string_view what) {
  RETURN_IF_ERROR(CheckCouldFit(bytes, what));
  std::optional<Lease> lease;
  bool others_run = false;
  const auto try_claim = [&] {
    const std::lock_guard lock(mutex_);
    const int64_t resident = ResidentBytes();
    claims_.Measure(resident);
    others_run = !claims_.empty();
    if (resident + claims_.OutstandingBytes() + bytes > limit_bytes_)
      return false;
    lease.emplace([this, claim = claims_.Add(bytes)] {
      const std::lock_guard lock(mutex_);
      // Or the others would be taken to hold what this work leaves behind.
      claims_.Measure(ResidentBytes());
      claims_.Remove(claim);
      released_.notify_one();
    });
    return true;
  };
  const auto give_up = std::chrono::steady_clock::now() + kPatience;
  while (!try_claim()) {
    if (!others_run || std::chrono::steady_clock::now() > give_up) {
      // Another call may take the room first, and is then worth waiting for.
      if (Relieve(try_claim) || !others_run ||
          std::chrono::steady_clock::now() > give_up) {
        break;
      }
    }
    RETURN_IF_ERROR(CallScope::Current().Check());
    std::unique_lock lock(mutex_);
    released_.wait_for(lock, kRecheckPeriod);
  }
  if (lease) return *std::move(lease);
  return NoRoom(absl::StrCat(what, " needs about ", Mib(bytes), " MiB"),
                /*for_now=*/true);
}

absl::Status Memory::CheckWithinLimit(absl::string_view what) {
  const auto fits = [&] { return ResidentBytes() <= limit_bytes_; };
  if (fits() || Relieve(fits)) return absl::OkStatus();
  return NoRoom(absl::StrCat(what, " ran out"), /*for_now=*/true);
}

absl::Status Memory::Build(int64_t bytes, absl::string_view what,
                           Workers& workers,
                           absl::FunctionRef<absl::Status()> build) {
  ASSIGN_OR_RETURN(const Lease lease, Reserve(bytes, what));
  const int64_t resident_before = ResidentBytes();
  int64_t taken = 0;
  const auto fits = [&] {
    const std::lock_guard lock(mutex_);
    const int64_t resident = ResidentBytes();
    taken = resident - resident_before - (claims_.TotalBytes() - bytes);
    // Past its estimate, the next step may be a vector that doubles.
    return resident + (taken > bytes ? taken : 0) <= limit_bytes_;
  };
  return workers.Run(build, [&] {
    if (fits() || Relieve(fits)) return absl::OkStatus();
    return NoRoom(absl::StrCat(what, " needs more than ",
                               Mib(std::max<int64_t>(taken, 0)), " MiB"),
                  /*for_now=*/taken <= bytes);
  });
}

}  // namespace roadlens::server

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
      empty_bytes_(ResidentBytes()) {}

Memory::~Memory() { close(statm_); }

int64_t Memory::ResidentBytes() const {
  char text[128] = {};
  int64_t pages = 0;
  if (pread(statm_, text, sizeof(text) - 1, 0) > 0)
    std::sscanf(text, "%*d %" SCNd64, &pages);
  return pages * sysconf(_SC_PAGESIZE);
}

int64_t Memory::ReservedBytes() const {
  const std::lock_guard lock(mutex_);
  return Outstanding(ResidentBytes());
}

int64_t Memory::Outstanding(int64_t resident_bytes) const {
  int64_t bytes = 0;
  for (const Claim& claim : claims_) {
    const int64_t taken =
        claim.is_build ? resident_bytes - claim.resident_before : 0;
    bytes += claim.bytes - std::clamp<int64_t>(taken, 0, claim.bytes);
  }
  return bytes;
}

bool Memory::Relieve(absl::FunctionRef<bool()> is_enough) {
  ReturnFreedPages();
  if (is_enough()) return true;
  render::ReleaseIdleLenses();
  do {
    render::ReleaseIdleBuffers();
    ReturnFreedPages();
    if (is_enough()) return true;
  } while (evict_());
  return false;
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

absl::StatusOr<Lease> Memory::Reserve(Claim& claim, absl::string_view what) {
  std::optional<Lease> lease;
  bool others_run = false;
  const auto try_claim = [&] {
    const std::lock_guard lock(mutex_);
    const int64_t resident = claim.resident_before = ResidentBytes();
    others_run = !claims_.empty();
    if (resident + Outstanding(resident) + claim.bytes > limit_bytes_)
      return false;
    lease.emplace([this, held = claims_.insert(claims_.end(), claim)] {
      const std::lock_guard lock(mutex_);
      claims_.erase(held);
      released_.notify_one();
    });
    return true;
  };
  const bool could_fit = empty_bytes_ + claim.bytes <= limit_bytes_;
  const auto give_up = std::chrono::steady_clock::now() + kPatience;
  while (could_fit && !try_claim()) {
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
  return NoRoom(absl::StrCat(what, " needs about ", Mib(claim.bytes), " MiB"),
                could_fit);
}

absl::StatusOr<Lease> Memory::Reserve(int64_t bytes, absl::string_view what) {
  Claim claim = {.bytes = bytes, .is_build = false};
  return Reserve(claim, what);
}

absl::Status Memory::Build(int64_t bytes, absl::string_view what,
                           Workers& workers,
                           absl::FunctionRef<absl::Status()> build) {
  Claim claim = {.bytes = bytes, .is_build = true};
  ASSIGN_OR_RETURN(const Lease lease, Reserve(claim, what));
  int64_t taken = 0;
  const auto fits = [&] {
    const std::lock_guard lock(mutex_);
    const int64_t resident = ResidentBytes();
    taken = resident - claim.resident_before + bytes;
    for (const Claim& each : claims_) taken -= each.bytes;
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

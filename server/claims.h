#ifndef ROADLENS_SERVER_CLAIMS_H_
#define ROADLENS_SERVER_CLAIMS_H_

#include <cstdint>
#include <list>

namespace roadlens::server {

// The memory that running work has reserved. What the work has taken is
// resident too, so it comes off its claim. Only the whole process can be
// measured: its growth is shared out by what each claim has left, and no byte
// comes off two claims. Not thread-safe.
class Claims {
 public:
  struct Claim {
    int64_t bytes;
    int64_t taken_bytes = 0;
  };
  using Handle = std::list<Claim>::const_iterator;

  Handle Add(int64_t bytes) { return claims_.insert(claims_.end(), {bytes}); }
  void Remove(Handle claim) { claims_.erase(claim); }

  // Puts the change since the last measure down to the running work.
  void Measure(int64_t resident_bytes);
  // Puts it down to something else.
  void Disregard(int64_t resident_bytes) { resident_bytes_ = resident_bytes; }

  bool empty() const { return claims_.empty(); }
  int64_t TotalBytes() const;
  // What the work may take yet.
  int64_t OutstandingBytes() const;

 private:
  std::list<Claim> claims_;
  int64_t resident_bytes_ = 0;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_CLAIMS_H_

#include "server/memory.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <optional>

#include "server/claims.h"
#include "server/errors.h"

namespace roadlens::server {
namespace {

constexpr int64_t kMib = 1 << 20;

TEST(ClaimsTest, GrowthComesOffTheClaimsOnceAndGoesBackWhenItIsFreed) {
  Claims claims;
  claims.Measure(50);
  const Claims::Handle large = claims.Add(900);
  claims.Add(100);
  claims.Measure(550);
  EXPECT_EQ(claims.OutstandingBytes(), 500);
  claims.Measure(250);
  EXPECT_EQ(claims.OutstandingBytes(), 800);
  claims.Remove(large);
  EXPECT_EQ(claims.OutstandingBytes(), 80);
}

TEST(ClaimsTest, AClaimStaysBetweenNothingAndItsSize) {
  Claims claims;
  claims.Measure(500);
  claims.Add(100);
  claims.Measure(900);
  EXPECT_EQ(claims.OutstandingBytes(), 0);
  claims.Add(70);  // It owes nothing to earlier growth.
  claims.Measure(900);
  EXPECT_EQ(claims.OutstandingBytes(), 70);
  claims.Measure(0);
  EXPECT_EQ(claims.OutstandingBytes(), 170);
}

// Resident memory that no allocator keeps.
class Pages {
 public:
  explicit Pages(int64_t bytes)
      : bytes_(bytes),
        data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0)) {}
  Pages(const Pages&) = delete;
  ~Pages() { munmap(data_, bytes_); }

 private:
  int64_t bytes_;
  void* data_;
};

// A server with 100 MiB to spare, and one cache entry if a test makes it.
class MemoryTest : public testing::Test {
 protected:
  bool Evict() {
    const bool had = cached_.has_value();
    cached_.reset();
    return had;
  }

  std::optional<Pages> cached_;
  Memory memory_{
      {"limit", Memory({"none", 0}, nullptr).ResidentBytes() / kMib + 100},
      [this] { return Evict(); }};
};

TEST_F(MemoryTest, WhatWorkHasTakenIsNotCountedTwice) {
  const Lease first = memory_.Reserve(60 * kMib, "work").value();
  const Pages taken(50 * kMib);
  EXPECT_NEAR(memory_.ReservedBytes(), 10 * kMib, 5 * kMib);
  EXPECT_TRUE(memory_.Reserve(30 * kMib, "work").ok());
}

TEST_F(MemoryTest, AnEvictionMakesRoomWhileOtherWorkRuns) {
  cached_.emplace(40 * kMib);
  const Lease first = memory_.Reserve(50 * kMib, "work").value();
  const Pages taken(45 * kMib);
  EXPECT_TRUE(memory_.Reserve(40 * kMib, "work").ok());
  EXPECT_FALSE(cached_);
}

TEST_F(MemoryTest, WorkThatOnlyFitsWithoutTheAssetsIsNotWorthRetrying) {
  const Pages assets(60 * kMib);
  EXPECT_EQ(ReasonOf(memory_.Reserve(60 * kMib, "work").status()),
            "OVERLOADED");
  memory_.KeepWhatIsResident();
  EXPECT_EQ(ReasonOf(memory_.Reserve(60 * kMib, "work").status()),
            "LIMIT_EXCEEDED");
}

TEST_F(MemoryTest, WorkPastTheLimitEmptiesTheCachesAndIsThenStopped) {
  cached_.emplace(60 * kMib);
  EXPECT_TRUE(memory_.CheckWithinLimit("work").ok());
  EXPECT_TRUE(cached_);
  const Pages taken(60 * kMib);
  EXPECT_TRUE(memory_.CheckWithinLimit("work").ok());
  EXPECT_FALSE(cached_);
  const Pages more(60 * kMib);
  EXPECT_EQ(ReasonOf(memory_.CheckWithinLimit("work")), "OVERLOADED");
}

}  // namespace
}  // namespace roadlens::server

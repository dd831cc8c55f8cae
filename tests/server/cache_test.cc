#include "server/cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <thread>

namespace roadlens::server {
namespace {

using IntCache = Cache<int, int>;
using Built = absl::StatusOr<IntCache::Pointer>;

IntCache::Pointer Put(IntCache& cache, int key) {
  return *cache.FindOrBuild(
      key, [&]() -> Built { return std::make_shared<int>(key); });
}

TEST(CacheTest, EvictsTheLeastRecentlyUsedIdleValue) {
  IntCache cache(2);
  const IntCache::Pointer held = Put(cache, 0);
  for (const int key : {1, 2, 3}) Put(cache, key);
  cache.Find(1);
  Put(cache, 4);
  EXPECT_EQ(cache.Find(2), nullptr);
  EXPECT_EQ(cache.Find(0), held);
  for (const int key : {1, 3, 4}) EXPECT_NE(cache.Find(key), nullptr) << key;
}

TEST(CacheTest, TrimFreesWhatWasReleasedSinceTheLastBuild) {
  IntCache cache(1);
  std::vector held = {Put(cache, 1), Put(cache, 2)};
  held.clear();
  cache.Trim();
  EXPECT_EQ(cache.Find(1), nullptr);
  EXPECT_NE(cache.Find(2), nullptr);
}

TEST(CacheTest, ForgetsAFailure) {
  IntCache cache(1);
  EXPECT_FALSE(
      cache.FindOrBuild(1, []() -> Built { return absl::InternalError("no"); })
          .ok());
  EXPECT_EQ(cache.Find(1), nullptr);
  EXPECT_EQ(*Put(cache, 1), 1);
}

TEST(CacheTest, ABuildThatRunsOutOfMemoryLeavesItsKeyUsable) {
  IntCache cache(1);
  const Built built =
      cache.FindOrBuild(1, []() -> Built { throw std::bad_alloc(); });
  EXPECT_TRUE(absl::IsResourceExhausted(built.status()));
  EXPECT_EQ(*Put(cache, 1), 1);
}

TEST(CacheTest, BuildsOnceAndHoldsUpNoOtherKey) {
  IntCache cache(1);
  std::atomic<int> builds = 0;
  std::latch started(1);
  std::latch may_finish(1);
  const auto slow = [&]() -> Built {
    if (builds++ == 0) started.count_down();
    may_finish.wait();
    return std::make_shared<int>(7);
  };
  std::vector<IntCache::Pointer> results(4);
  {
    std::vector<std::jthread> callers;
    for (IntCache::Pointer& result : results) {
      callers.emplace_back([&] { result = *cache.FindOrBuild(7, slow); });
    }
    started.wait();
    EXPECT_EQ(*Put(cache, 8), 8);
    may_finish.count_down();
  }
  EXPECT_EQ(builds, 1);
  for (const IntCache::Pointer& result : results) EXPECT_EQ(result, results[0]);
}

TEST(CacheTest, AValueThatWasHeldCountsAsRecentlyUsed) {
  IntCache cache(9);
  IntCache::Pointer held = Put(cache, 1);
  Put(cache, 2);
  cache.Trim();
  held.reset();
  EXPECT_TRUE(cache.EvictOne());
  EXPECT_EQ(cache.Find(2), nullptr);
  EXPECT_TRUE(cache.EvictOne());
  EXPECT_FALSE(cache.EvictOne());
}

TEST(CacheTest, ABuildIsCancelledOnlyWhenItsLastCallerIs) {
  IntCache cache(1);
  std::latch waiting(1);
  std::atomic<int> polls = 0;
  std::atomic<bool> second_gone = false;
  const auto wait_for_the_build = [&] {
    const CallScope second([&] {
      if (polls++ == 0) waiting.count_down();
      return second_gone.load();
    });
    const Built built = cache.FindOrBuild(
        1, []() -> Built { return absl::InternalError("built twice"); });
    EXPECT_TRUE(absl::IsCancelled(built.status()));
  };
  const CallScope first([] { return true; });
  const Built built = cache.FindOrBuild(1, [&]() -> Built {
    std::jthread other(wait_for_the_build);
    waiting.wait();
    EXPECT_TRUE(CallScope::Current().Check().ok());
    second_gone = true;
    other.join();
    return CallScope::Current().Check().ok()
               ? absl::InternalError("still wanted")
               : absl::CancelledError("");
  });
  EXPECT_TRUE(absl::IsCancelled(built.status()));
  EXPECT_EQ(cache.stats().held, 0);
}

}  // namespace
}  // namespace roadlens::server

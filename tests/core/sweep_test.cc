#include "core/sweep.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

#include "core/parallel.h"

namespace roadlens {
namespace {

TEST(SweepTest, CallsEachItemOnceAndNoWorkerTwiceAtOnce) {
  for (const int threads : {1, 2, 3, 8}) {
    for (const int count : {0, 1, 2, 7, 300}) {
      WithThreads(threads, [&] {
        std::vector<std::atomic<int>> calls(count), busy(WorkerCount());
        ParallelSweep(count, [&](int item, int worker) {
          EXPECT_EQ(++busy.at(worker), 1);
          ++calls.at(item);
          std::this_thread::yield();
          --busy[worker];
        });
        for (const std::atomic<int>& times : calls) EXPECT_EQ(times, 1);
      });
    }
  }
}

}  // namespace
}  // namespace roadlens

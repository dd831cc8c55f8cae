#include "core/task.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <latch>
#include <thread>
#include <vector>

#include "core/cancel.h"
#include "core/parallel.h"

namespace roadlens {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;

absl::Status Fine() { return absl::OkStatus(); }

// Works until `done`. A fault shows as the test's timeout.
void SpinUntil(const std::atomic<bool>& done) {
  while (!done) {
    CancellationPoint();
    std::this_thread::sleep_for(milliseconds(1));
  }
}

// Runs `work` as a task that is cancelled once `cancelled` is set.
absl::Status RunUnless(const std::atomic<bool>& cancelled, Turns& turns,
                       absl::FunctionRef<void()> work) {
  const auto check = [&] {
    return cancelled ? absl::CancelledError("gone") : absl::OkStatus();
  };
  return Task::Run(turns, check, [&] {
    work();
    return Fine();
  });
}

const std::atomic<bool> kNever = false;

TEST(TaskTest, AStopUnwindsNestedLoopsOnEveryThreadAndFreesTheTurns) {
  Turns turns(4);
  std::atomic<bool> cancelled = false;
  bool went_on = false;
  WithThreads(4, [&] {
    const absl::Status status = RunUnless(cancelled, turns, [&] {
      ParallelFor(8, [&](int) {
        ParallelFor(8, [&](int) {
          cancelled = true;
          SpinUntil(kNever);
        });
      });
      went_on = true;
    });
    EXPECT_EQ(status, absl::CancelledError("gone"));
  });
  EXPECT_FALSE(went_on);
  EXPECT_EQ(turns.spare(), 4);
}

TEST(TaskTest, UninterruptedLoopsFinishAndTheStopComesAfter) {
  Turns turns(2);
  std::atomic<bool> cancelled = false;
  std::atomic<int> items = 0;
  WithThreads(2, [&] {
    const absl::Status status = RunUnless(cancelled, turns, [&] {
      {
        const Uninterrupted whole;
        cancelled = true;
        ParallelFor(40, [&](int) {
          std::this_thread::sleep_for(milliseconds(1));
          ++items;
        });
      }
      SpinUntil(kNever);
    });
    EXPECT_TRUE(absl::IsCancelled(status));
  });
  EXPECT_EQ(items, 40);
}

TEST(TaskTest, ALongTaskLetsAShortOnePassOnOneTurn) {
  Turns turns(1, hours(1));
  std::latch started(1);
  std::atomic<bool> short_done = false;
  const std::jthread long_one([&] {
    EXPECT_EQ(RunUnless(kNever, turns,
                        [&] {
                          started.count_down();
                          SpinUntil(short_done);
                        }),
              Fine());
  });
  started.wait();
  EXPECT_EQ(RunUnless(kNever, turns, [&] { short_done = true; }), Fine());
}

TEST(TaskTest, ATaskCancelledInLineNeverStarts) {
  Turns turns(1, hours(1));
  ASSERT_TRUE(turns.TryTake());
  EXPECT_TRUE(absl::IsCancelled(RunUnless(true, turns, [] { FAIL(); })));
  EXPECT_EQ(turns.spare(), 0);
}

TEST(TaskTest, AHolderThatNeverYieldsDoesNotStopTheLine) {
  Turns turns(1, milliseconds(10));
  ASSERT_TRUE(turns.TryTake());
  EXPECT_EQ(RunUnless(kNever, turns, [] {}), Fine());
  turns.Give();
  EXPECT_EQ(turns.spare(), 1);
}

TEST(TaskTest, ManyTasksDoEachItemOnceOnNoMoreThreadsThanTurns) {
  constexpr int kTurns = 3;
  Turns turns(kTurns, hours(1));
  std::atomic<int> working = 0;
  std::atomic<int> sum = 0;
  const auto item = [&](int i) {
    EXPECT_LE(++working, kTurns);
    std::this_thread::sleep_for(milliseconds(1));
    sum += i;
    --working;
  };
  const auto client = [&] {
    WithThreads(kTurns, [&] {
      EXPECT_EQ(RunUnless(kNever, turns, [&] { ParallelFor(100, item); }),
                Fine());
    });
  };
  {
    std::vector<std::jthread> clients;
    for (int i = 0; i < 5; ++i) clients.emplace_back(client);
  }
  EXPECT_EQ(sum, 5 * 4950);
  EXPECT_EQ(turns.spare(), kTurns);
}

}  // namespace
}  // namespace roadlens

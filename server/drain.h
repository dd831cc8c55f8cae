#ifndef ROADLENS_SERVER_DRAIN_H_
#define ROADLENS_SERVER_DRAIN_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace roadlens::server {

// Unavailable, with the reason SHUTTING_DOWN.
absl::Status ShuttingDown();

// The calls in progress, so that a stopping server can let those that are at
// work finish, and end those that wait for their clients. Thread-safe.
class Drain {
 public:
  // Lives as long as one call.
  class Call {
   public:
    // `end` ends the call with ShuttingDown, from another thread.
    Call(Drain& drain, std::function<void()> end);
    Call(const Call&) = delete;
    ~Call();

    // Runs `read`, which waits for the client's next message. ShuttingDown if
    // the drain began before or meanwhile.
    absl::Status Await(absl::FunctionRef<void()> read);

    // Whether the drain has called `end`.
    bool ended() const;

   private:
    friend class Drain;

    absl::Status SetWaiting(bool waiting);
    void End();

    Drain& drain_;
    const std::function<void()> end_;
    std::list<Call*>::iterator place_;
    bool waiting_ = false;
    bool ended_ = false;
  };

  // Ends the calls that wait, and refuses every further message.
  void Begin();

  // Waits for the other calls, and ends those that are left at `deadline`.
  // Returns how many that was.
  int Finish(std::chrono::steady_clock::time_point deadline);

 private:
  std::mutex mutex_;  // Guards all below, and each call's flags.
  std::condition_variable call_left_;
  std::list<Call*> calls_;
  bool begun_ = false;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_DRAIN_H_

#include "client/cpp/tick_stream.h"

#include <algorithm>
#include <utility>

#include "client/cpp/remote_world.h"
#include "client/cpp/stream_call.h"

namespace roadlens::client {
namespace {

constexpr size_t kMaxUnansweredBytes = 64 << 20;
constexpr size_t kOverheadBytes = 256;  // Of each unanswered tick.
// After a full server refuses a tick, this many go one at a time. A refused
// tick can simply be sent again, unless the next one overtook it.
constexpr int kCautiousTicks = 64;

}  // namespace

class TickStream::State {
 public:
  // `open` names a world.
  State(std::shared_ptr<Session> session, v1::OpenStream open)
      : session_(std::move(session)),
        open_(std::move(open)),
        world_(session_->FindWorld(open_.world_id())) {
    CameraHistory restored = world_->TakeCameraHistory();
    if (open_.camera_history().empty()) {
      open_.mutable_camera_history()->Swap(&restored);
    }
  }
  State(const State&) = delete;
  ~State() { End(absl::CancelledError()).IgnoreError(); }

  const std::string& world_id() const { return open_.world_id(); }

  absl::Status Open() {
    return world_->Persist([&](const Place& place) -> absl::StatusOr<bool> {
      if (absl::Status status = CallAt(place); !status.ok()) return status;
      return true;
    });
  }

  bool Send(WireTick tick) {
    std::unique_lock lock(mutex_);
    changed_.wait(
        lock, [&] { return outcome_ || waiting_bytes_ < kMaxUnansweredBytes; });
    if (outcome_) return false;
    waiting_bytes_ += tick.size() + kOverheadBytes;
    waiting_.push_back({std::move(tick)});
    Flush();
    changed_.notify_all();
    return true;
  }

  absl::StatusOr<v1::TickResult> Receive() {
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return outcome_ || !waiting_.empty(); });
      if (outcome_) {
        return outcome_->ok()
                   ? absl::FailedPreconditionError("the stream has ended")
                   : *outcome_;
      }
    }
    v1::TickResult result;
    const absl::Status status = world_->Persist(
        [&](const Place& place) { return TryNext(place, result); });
    if (!status.ok()) return End(status);
    if (result.has_error()) return ToStatus(result.error());
    return result;
  }

  absl::Status Close() {
    // The journal of a world that lives on must hear of every tick.
    while (IsWaiting()) Receive().IgnoreError();
    DestroyOwnWorld();
    const absl::Status status = call_ ? call_->Finish() : absl::OkStatus();
    // Every tick has its answer, so nothing was lost with the replica.
    return End(IsRetryable(status) ? absl::OkStatus() : status);
  }

 private:
  struct Waiting {
    WireTick tick;
    bool asks_for_checkpoint = false;  // For the journal.
  };

  bool IsWaiting() {
    const std::lock_guard lock(mutex_);
    return !outcome_ && !waiting_.empty();
  }

  // Returns the first outcome that it was given.
  absl::Status End(const absl::Status& outcome) {
    {
      const std::lock_guard lock(mutex_);
      if (outcome_) return *outcome_;
      outcome_ = outcome;
    }
    changed_.notify_all();
    DestroyOwnWorld();
    HangUp();
    return outcome;
  }

  // The server would too, but only if the call is to where the world is now.
  void DestroyOwnWorld() {
    if (open_.adopt_world()) session_->DestroyWorld(world_id()).IgnoreError();
    open_.set_adopt_world(false);
  }

  // Keeps the open call, or makes a new one if that broke or the world moved.
  absl::Status CallAt(const Place& place) {
    if (call_ && place_ == place) return absl::OkStatus();
    HangUp();
    auto call =
        std::make_unique<StreamCall>(session_->connection(), place.route);
    v1::OpenStream open = open_;
    open.set_world_id(place.world_id);
    absl::Status status = call->Open(std::move(open));
    if (!status.ok()) return status;
    const std::lock_guard lock(mutex_);
    place_ = place;
    call_ = std::move(call);
    return status;
  }

  void HangUp() {
    std::unique_lock lock(mutex_);
    const std::unique_ptr<StreamCall> call = std::move(call_);
    const bool in_doubt = std::exchange(sent_, 0) > 0;
    asking_ = false;
    lock.unlock();
    if (in_doubt) world_->Abandon(place_);  // They may have been applied.
  }

  // The caller holds `mutex_`.
  void Flush() {
    const size_t most = cautious_ticks_ > 0 ? 1 : waiting_.size();
    for (; call_ && sent_ < std::min(most, waiting_.size()); ++sent_) {
      Waiting& next = waiting_[sent_];
      next.asks_for_checkpoint = !asking_ && world_->WantsCheckpoint();
      asking_ |= next.asks_for_checkpoint;
      v1::StreamRequest request;
      next.tick.PutIn(request, next.asks_for_checkpoint);
      call_->Put(std::move(request));
    }
  }

  // Gets the answer to the oldest tick, as a RemoteWorld::Attempt.
  absl::StatusOr<bool> TryNext(const Place& place, v1::TickResult& result) {
    if (absl::Status status = CallAt(place); !status.ok()) return status;
    std::unique_lock lock(mutex_);
    Flush();
    const Waiting oldest = waiting_.front();
    lock.unlock();
    absl::StatusOr<v1::TickResult> next = call_->Next();
    if (!next.ok()) {
      HangUp();
      return next.status();
    }
    result = *std::move(next);
    const bool applied = result.has_acknowledgement();
    if (result.error().retryable() &&
        world_->CanRecover(ToStatus(result.error()))) {
      PrepareToResend(applied);
      return ToStatus(result.error());
    }
    if (applied) {
      // A checkpoint did not fit, so the journal would grow without end.
      if (oldest.asks_for_checkpoint && result.has_error() &&
          !result.acknowledgement().has_checkpoint()) {
        return ToStatus(result.error());
      }
      if (!world_->Record(place, oldest.tick,
                          *result.mutable_acknowledgement())) {
        return false;
      }
      RememberCameras(result);
    }
    lock.lock();
    waiting_.pop_front();
    waiting_bytes_ -= oldest.tick.size() + kOverheadBytes;
    --sent_;
    asking_ &= !oldest.asks_for_checkpoint;
    cautious_ticks_ = std::max(cautious_ticks_ - 1, 0);
    Flush();
    changed_.notify_all();
    return true;
  }

  // The oldest tick has met a full server.
  void PrepareToResend(bool applied) {
    std::unique_lock lock(mutex_);
    cautious_ticks_ = kCautiousTicks;
    if (sent_ == 1 && !applied) {
      sent_ = 0;
      asking_ = false;
    } else {
      lock.unlock();
      HangUp();
    }
  }

  void RememberCameras(const v1::TickResult& result) {
    *open_.mutable_camera_history() = result.camera_history();
    for (const auto& history : result.camera_history()) {
      if (history.frame() != result.acknowledgement().frame()) continue;
      for (v1::RigCamera& fired : *open_.mutable_cameras()) {
        if (fired.name() != history.name()) continue;
        // That exposure was for its first shot alone.
        fired.mutable_camera()->clear_previous_exposure();
      }
    }
  }

  const std::shared_ptr<Session> session_;
  v1::OpenStream open_;  // What would go on from the last result.
  const std::shared_ptr<RemoteWorld> world_;
  Place place_;  // Of `call_`.

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable changed_;
  // Only the receiver changes it, and so may use it without the lock.
  std::unique_ptr<StreamCall> call_;
  std::deque<Waiting> waiting_;  // The ticks without an answer.
  size_t waiting_bytes_ = 0;
  size_t sent_ = 0;      // How many of them are in `call_`.
  bool asking_ = false;  // Whether one of those asks for a checkpoint.
  int cautious_ticks_ = 0;
  std::optional<absl::Status> outcome_;  // Set once the stream has ended.
};

absl::StatusOr<TickStream> TickStream::Open(std::shared_ptr<Session> session,
                                            v1::OpenStream open) {
  if (open.has_create()) {
    const absl::StatusOr<std::string> id = session->CreateWorld(open.create());
    if (!id.ok()) return id.status();
    open.set_world_id(*id);
    open.set_adopt_world(true);
  } else if (!open.has_world_id()) {
    return absl::InvalidArgumentError(
        "open.world is unset; expected world_id or create");
  }
  auto state = std::make_unique<State>(std::move(session), std::move(open));
  if (absl::Status status = state->Open(); !status.ok()) return status;
  return TickStream(std::move(state));
}

TickStream::TickStream(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
TickStream::TickStream(TickStream&&) noexcept = default;
TickStream& TickStream::operator=(TickStream&&) noexcept = default;
TickStream::~TickStream() = default;

const std::string& TickStream::world_id() const { return state_->world_id(); }

bool TickStream::Send(const v1::Tick& tick) {
  return state_->Send(WireTick(tick));
}

absl::StatusOr<v1::TickResult> TickStream::Receive() {
  return state_->Receive();
}

absl::StatusOr<v1::TickResult> TickStream::Step(const v1::Tick& tick) {
  Send(tick);  // If it fails, Receive says why.
  return Receive();
}

absl::Status TickStream::Close() { return state_->Close(); }

}  // namespace roadlens::client

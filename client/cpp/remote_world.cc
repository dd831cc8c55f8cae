#include "client/cpp/remote_world.h"

#include <utility>

namespace roadlens::client {

absl::StatusOr<std::string> RemoteWorld::Create(
    const v1::CreateWorldRequest& request) {
  const std::lock_guard lock(mutex_);
  upload_ = connection_.FindMap(request.map_id());
  const absl::Status status = connection_.Persist(
      Connection::Routing::kOwnReplica,
      [&](const std::string& route) { return CreateAt(request, route); });
  if (!status.ok()) return status;
  camera_history_ = request.checkpoint().cameras();
  if (connection_.recovers()) {
    journal_.emplace(request, connection_.options().ignore_fingerprint ||
                                  request.checkpoint().ignore_fingerprint());
  }
  return place_.world_id;
}

absl::Status RemoteWorld::Destroy() {
  const std::lock_guard lock(mutex_);
  const bool was_recoverable = std::exchange(journal_, {}).has_value();
  const absl::Status status = DestroyHere();
  // Other calls hide such a loss, so this one does too.
  const bool lost =
      ReasonOf(status) == v1::Error::WORLD_GONE || IsRetryable(status);
  return was_recoverable && lost ? absl::OkStatus() : status;
}

absl::Status RemoteWorld::Persist(Attempt attempt) {
  for (Patience patience(connection_.options().retry_for);;) {
    const absl::StatusOr<Place> place = Locate();
    const absl::StatusOr<bool> done =
        place.ok() ? attempt(*place) : place.status();
    if (done.ok()) {
      if (*done) return absl::OkStatus();
      continue;
    }
    if (!CanRecover(done.status())) return done.status();
    if (!place.ok()) {
      connection_.AvoidIfFull(done.status());
    } else if (ReasonOf(done.status()) == v1::Error::WORLD_GONE) {
      Abandon(*place);
    }
    if (!patience.Wait()) return done.status();
  }
}

bool RemoteWorld::CanRecover(const absl::Status& status) const {
  const std::lock_guard lock(mutex_);
  return journal_ &&
         (ReasonOf(status) == v1::Error::WORLD_GONE || IsRetryable(status));
}

void RemoteWorld::Abandon(const Place& place) {
  const std::lock_guard lock(mutex_);
  lost_ |= place == place_;
}

absl::StatusOr<v1::Acknowledgement> RemoteWorld::Update(const WireTick& tick) {
  const std::lock_guard turn(tick_turn_);
  v1::Acknowledgement acknowledgement;
  absl::Status status =
      Persist([&](const Place& place) -> absl::StatusOr<bool> {
        v1::UpdateRequest request;
        request.set_world_id(place.world_id);
        tick.PutIn(request, WantsCheckpoint());
        const absl::Status sent = connection_.Send(
            &Stub::Update, request, place.route, acknowledgement);
        if (!sent.ok()) return Doubt(place, sent);
        return Record(place, tick, acknowledgement);
      });
  if (!status.ok()) return status;
  return acknowledgement;
}

absl::StatusOr<v1::UpdateAssetsResponse> RemoteWorld::UpdateAssets(
    v1::UpdateAssetsRequest request) {
  const std::lock_guard turn(edit_turn_);
  v1::UpdateAssetsResponse response;
  absl::Status status =
      Persist([&](const Place& place) -> absl::StatusOr<bool> {
        request.set_world_id(place.world_id);
        const absl::Status sent = connection_.Send(&Stub::UpdateAssets, request,
                                                   place.route, response);
        if (!sent.ok()) return Doubt(place, sent);
        const std::lock_guard lock(mutex_);
        if (place != place_) return false;
        if (journal_) {
          journal_->RecordEdits(request.edits(), request.restore_all());
        }
        return true;
      });
  if (!status.ok()) return status;
  return response;
}

bool RemoteWorld::WantsCheckpoint() const {
  const std::lock_guard lock(mutex_);
  return journal_ && journal_->WantsCheckpoint();
}

bool RemoteWorld::Record(const Place& place, const WireTick& tick,
                         v1::Acknowledgement& acknowledgement) {
  const std::lock_guard lock(mutex_);
  if (place != place_) return false;
  if (tick.reset()) camera_history_.Clear();
  if (journal_) journal_->RecordTick(tick, acknowledgement);
  if (!tick.wants_checkpoint()) acknowledgement.clear_checkpoint();
  return true;
}

CameraHistory RemoteWorld::TakeCameraHistory() {
  const std::lock_guard lock(mutex_);
  return std::exchange(camera_history_, {});
}

absl::Status RemoteWorld::CreateAt(const v1::CreateWorldRequest& request,
                                   const std::string& route) {
  v1::CreateWorldResponse created;
  absl::Status status = connection_.WithMap(upload_, route, [&] {
    return connection_.Send(&Stub::CreateWorld, request, route, created);
  });
  if (status.ok()) place_ = {created.world_id(), route};
  return status;
}

absl::Status RemoteWorld::DestroyHere() const {
  // A world that is left behind expires.
  constexpr std::chrono::seconds kTimeout(2);
  v1::DestroyWorldRequest request;
  request.set_world_id(place_.world_id);
  v1::DestroyWorldResponse response;
  return connection_.Send(&Stub::DestroyWorld, request, place_.route, response,
                          kTimeout);
}

absl::Status RemoteWorld::Rebuild(const Journal& journal) {
  DestroyHere().IgnoreError();
  absl::Status status = CreateAt(journal.creation(), connection_.route());
  if (!status.ok()) return status;
  status = journal.SendEdits([&](v1::AssetEdits edits) {
    v1::UpdateAssetsRequest request;
    request.set_world_id(place_.world_id);
    *request.mutable_edits() = std::move(edits);
    v1::UpdateAssetsResponse response;
    return connection_.Send(&Stub::UpdateAssets, request, place_.route,
                            response);
  });
  for (const WireTick& tick : journal.ticks()) {
    if (!status.ok()) break;
    v1::UpdateRequest request;
    request.set_world_id(place_.world_id);
    tick.PutIn(request, false);
    v1::Acknowledgement response;
    status = connection_.Send(&Stub::Update, request, place_.route, response);
  }
  return status;
}

absl::StatusOr<Place> RemoteWorld::Locate() {
  const std::lock_guard lock(mutex_);
  if (lost_ && journal_) {
    if (absl::Status status = Rebuild(*journal_); !status.ok()) return status;
    lost_ = false;
    ++connection_.recoveries();
  }
  return place_;
}

absl::Status RemoteWorld::Doubt(const Place& place, absl::Status status) {
  // Without the server's word, it may have been applied.
  if (ReasonOf(status) == v1::Error::REASON_UNSPECIFIED) Abandon(place);
  return status;
}

absl::StatusOr<std::string> Session::CreateWorld(
    const v1::CreateWorldRequest& request) {
  auto world = std::make_shared<RemoteWorld>(connection_, "");
  absl::StatusOr<std::string> id;
  if (request.has_checkpoint() && connection_.options().ignore_fingerprint) {
    v1::CreateWorldRequest lenient = request;
    lenient.mutable_checkpoint()->set_ignore_fingerprint(true);
    id = world->Create(lenient);
  } else {
    id = world->Create(request);
  }
  const std::lock_guard lock(mutex_);
  if (id.ok()) worlds_[*id] = std::move(world);
  return id;
}

std::shared_ptr<RemoteWorld> Session::FindWorld(const std::string& world_id) {
  const std::lock_guard lock(mutex_);
  const auto found = worlds_.find(world_id);
  return found != worlds_.end()
             ? found->second
             : std::make_shared<RemoteWorld>(connection_, world_id);
}

absl::Status Session::DestroyWorld(const std::string& world_id) {
  absl::Status status = FindWorld(world_id)->Destroy();
  const std::lock_guard lock(mutex_);
  worlds_.erase(world_id);
  return status;
}

}  // namespace roadlens::client

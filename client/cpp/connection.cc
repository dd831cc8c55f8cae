#include "client/cpp/connection.h"

#include <grpcpp/channel.h>

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"

namespace roadlens::client {
namespace {

constexpr size_t kMaxKeptMapBytes = size_t{512} << 20;

std::string NewRoute() {
  std::random_device bits;
  return absl::StrCat(absl::Hex(bits()), absl::Hex(bits()));
}

}  // namespace

bool Patience::Wait() {
  const auto now = std::chrono::steady_clock::now();
  if (!deadline_) deadline_ = now + retry_for_;
  if (now >= *deadline_) return false;
  // Clients that failed together must not return together.
  std::random_device bits;
  const std::chrono::microseconds wait(
      std::uniform_int_distribution(wait_.count() / 2, wait_.count())(bits));
  std::this_thread::sleep_until(std::min(now + wait, *deadline_));
  wait_ = std::min<decltype(wait_)>(2 * wait_, std::chrono::seconds(1));
  return true;
}

Connection::Connection(const std::shared_ptr<grpc::Channel>& channel,
                       Options options)
    : stub_(v1::SensorService::NewStub(channel)),
      options_(std::move(options)),
      route_(NewRoute()) {}

std::string Connection::route() const {
  const std::lock_guard lock(mutex_);
  return route_;
}

void Connection::AvoidIfFull(const absl::Status& status) {
  if (ReasonOf(status) != v1::Error::OVERLOADED) return;
  const std::lock_guard lock(mutex_);
  route_ = NewRoute();
}

void Connection::Address(const std::string& route,
                         grpc::ClientContext& context) const {
  context.AddMetadata("roadlens-route", route);
  if (!options_.token.empty()) {
    context.AddMetadata("authorization", "Bearer " + options_.token);
  }
}

void Connection::KeepMap(const std::string& map_id, Upload upload) {
  if (!recovers() || FindMap(map_id) != nullptr) return;
  const std::lock_guard lock(mutex_);
  size_t bytes = upload->opendrive().size();
  for (const KeptMap& kept : maps_) bytes += kept.upload->opendrive().size();
  maps_.remove_if([&](const KeptMap& kept) {
    if (bytes <= kMaxKeptMapBytes || kept.upload.use_count() > 1) return false;
    bytes -= kept.upload->opendrive().size();
    return true;
  });
  maps_.push_back({map_id, std::move(upload)});
}

Upload Connection::FindMap(const std::string& map_id) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(maps_, map_id, &KeptMap::id);
  if (found == maps_.end()) return nullptr;
  maps_.splice(maps_.end(), maps_, found);
  return found->upload;
}

absl::Status Connection::WithMap(const Upload& upload, const std::string& route,
                                 absl::FunctionRef<absl::Status()> send) const {
  absl::Status status = send();
  // Twice, as a proxy may move the route in between.
  for (int uploads = 0; uploads < 2 && upload != nullptr && !status.ok() &&
                        ReasonOf(status) == v1::Error::MAP_NOT_LOADED;
       ++uploads) {
    v1::LoadMapResponse loaded;
    status = Send(&Stub::LoadMap, *upload, route, loaded);
    if (status.ok()) status = send();
  }
  return status;
}

absl::Status Connection::Persist(
    Routing routing,
    absl::FunctionRef<absl::Status(const std::string& route)> attempt) {
  const bool anywhere = routing == Routing::kAnywhere;
  for (Patience patience(options_.retry_for);;) {
    absl::Status status = attempt(anywhere ? NewRoute() : route());
    if (status.ok() || !IsRetryable(status) || !patience.Wait()) return status;
    if (!anywhere) AvoidIfFull(status);
  }
}

}  // namespace roadlens::client

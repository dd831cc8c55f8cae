#include "tests/bench/wire/course.h"

#include <cmath>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cpp/drive/wire.h"
#include "core/blueprint.h"
#include "core/random.h"
#include "tests/bench/goals.h"

namespace roadlens::bench::wire {
namespace {

constexpr double kStepS = 0.1;

void Stamp(int frame, v1::Tick& tick) {
  tick.set_frame(frame);
  tick.set_time_s(frame * kStepS);
  tick.set_reset(frame == 0);
}

}  // namespace

void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

std::string Size::Name() const { return absl::StrCat(width, "x", height); }

Course::Course(client::Client client, std::string name, std::string xodr,
               uint64_t seed)
    : client_(std::move(client)),
      name_(std::move(name)),
      xodr_(std::move(xodr)),
      seed_(seed) {
  v1::LoadMapRequest load;
  load.set_opendrive(xodr_);
  map_ = client_.LoadMap(load).value();
  client::RemoteLanes lanes(client_, map_.map_id());
  const traffic::Network network = client::ToNetwork(map_);
  auto users =
      traffic::Traffic::Create(network, lanes,
                               {.seed = seed, .vehicles = 60, .walkers = 40})
          .value();
  for (int frame = 0; frame <= kSizes[0].ticks; ++frame) {
    Require(users.Step(kStepS));
    Stamp(frame, traffic_.emplace_back(client::ToTick(users, network)));
  }
}

v1::CreateWorldRequest Course::Creation() const {
  v1::CreateWorldRequest creation;
  creation.set_map_id(map_.map_id());
  creation.mutable_town()->set_seed(seed_);
  return creation;
}

client::TickStream Course::Stream(
    std::span<const v1::RigCamera> cameras) const {
  v1::OpenStream open;
  *open.mutable_create() = Creation();
  open.mutable_cameras()->Add(cameras.begin(), cameras.end());
  return client_.StreamTicks(open).value();
}

std::vector<v1::Tick> Course::Crowd(int actors, int ticks,
                                    bool on_ground) const {
  Random random(seed_);
  v1::CertifiedWaypointRequest query;
  query.set_map_id(map_.map_id());
  for (int i = 0; i < actors; ++i) {
    const v1::Transform& near =
        map_.spawn_points(random.Below(map_.spawn_points_size()));
    query.add_points(near.x() + random.Uniform(-20, 20));
    query.add_points(near.y() + random.Uniform(-20, 20));
    query.add_points(near.z());
  }
  v1::Waypoints at = client_.CertifiedWaypoint(query).value().waypoints();
  std::vector<v1::Tick> crowd(ticks);
  for (int frame = 0; frame < ticks; ++frame) {
    Stamp(frame, crowd[frame]);
    query.clear_points();
    for (int i = 0; i < actors; ++i) {
      v1::Actor& actor = *crowd[frame].add_actors();
      actor.set_id(i + 1);
      const auto blueprints = VehicleBlueprints();
      actor.set_blueprint(blueprints[i % blueprints.size()].id);
      actor.set_on_ground(on_ground);
      v1::Transform& pose = *actor.mutable_transform();
      pose.set_x(at.x(i));
      pose.set_y(at.y(i));
      pose.set_z(at.z(i));
      pose.set_pitch(at.pitch(i));
      pose.set_yaw(at.yaw(i));
      query.add_points(at.x(i) + std::cos(DegToRad(at.yaw(i))));
      query.add_points(at.y(i) + std::sin(DegToRad(at.yaw(i))));
      query.add_points(at.z(i));
    }
    at = client_.CertifiedWaypoint(query).value().waypoints();
  }
  return crowd;
}

std::string CostGoal(const std::string& goal, const std::string& which,
                     const Times& times, const Times& base, double at_most) {
  return Cost(times, base) + AtMost(goal, which, times / base, at_most);
}

v1::RigCamera FrontCamera(Size size, v1::Output output, v1::Format format,
                          v1::Compression compression) {
  v1::RigCamera rig;
  v1::Camera& camera = *rig.mutable_camera();
  camera.set_attach_to(traffic::kEgoId);
  camera.mutable_transform()->set_x(1.9);
  camera.mutable_transform()->set_z(1.7);
  camera.set_quality(v1::QUALITY_FAST);
  (*camera.mutable_attributes())["image_size_x"] = absl::StrCat(size.width);
  (*camera.mutable_attributes())["image_size_y"] = absl::StrCat(size.height);
  v1::OutputRequest& wanted = *rig.add_outputs();
  wanted.set_output(output);
  wanted.mutable_encoding()->set_format(format);
  wanted.mutable_encoding()->set_compression(compression);
  return rig;
}

}  // namespace roadlens::bench::wire

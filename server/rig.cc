#include "server/rig.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/jobs.h"
#include "core/parallel.h"
#include "core/status.h"
#include "core/world.h"
#include "server/errors.h"
#include "server/rig_size.h"
#include "server/wire.h"

namespace roadlens::server {
namespace {

static_assert(static_cast<int>(render::Quality::kHigh) ==
              v1::QUALITY_HIGH - v1::QUALITY_FAST);

constexpr char kCapture[] = "the capture";

std::string CameraContext(const std::string& name) {
  return name.empty() ? "camera: "
                      : absl::StrCat("camera ", Quoted(name), ": ");
}

absl::StatusOr<Pose> ReadPose(const v1::Transform& given,
                              absl::string_view field) {
  const Transform transform = FromProto(given);
  RETURN_IF_ERROR(CheckTransform(transform, field));
  return ToPose(transform);
}

absl::StatusOr<Exposure> ReadExposure(const v1::Exposure& given,
                                      absl::string_view field) {
  constexpr double kMaxEv100 = 100;
  RETURN_IF_ERROR(CheckRange(absl::StrCat(field, ".ev100"), given.ev100(),
                             -kMaxEv100, kMaxEv100));
  if (!std::isfinite(given.time_s())) {
    return BadField(absl::StrCat(field, ".time_s"), given.time_s(),
                    "a finite number");
  }
  return Exposure{given.ev100(), given.time_s()};
}

void WriteExposure(const Exposure& exposure, v1::Exposure& out) {
  out.set_ev100(exposure.ev100);
  out.set_time_s(exposure.time_s);
}

absl::StatusOr<Cadence> ReadHistory(
    const v1::Checkpoint::CameraHistory& given) {
  if (!std::isfinite(given.time_s() - given.first_time_s())) {
    return absl::InvalidArgumentError("the checkpoint's times are not finite");
  }
  Cadence history = {.first_time_s = given.first_time_s(),
                     .frame = given.frame(),
                     .time_s = given.time_s()};
  if (given.has_exposure()) {
    ASSIGN_OR_RETURN(history.exposure,
                     ReadExposure(given.exposure(), "checkpoint exposure"));
  }
  if (given.has_previous_exposure()) {
    ASSIGN_OR_RETURN(history.previous_exposure,
                     ReadExposure(given.previous_exposure(),
                                  "checkpoint previous_exposure"));
  }
  return history;
}

absl::StatusOr<render::CameraSetup> ReadSetup(const v1::Camera& given) {
  if (!v1::Quality_IsValid(given.quality())) {
    return BadField("quality", given.quality(), "FAST, STANDARD or HIGH");
  }
  ASSIGN_OR_RETURN(const Pose pose, ReadPose(given.transform(), "transform"));
  Pose previous_pose = pose;
  if (given.has_previous_transform()) {
    ASSIGN_OR_RETURN(previous_pose, ReadPose(given.previous_transform(),
                                             "previous_transform"));
  }
  ASSIGN_OR_RETURN(render::CameraSetup setup,
                   render::ConfigureCamera(AttributesOf(given)));
  setup.camera.pose = pose;
  setup.camera.previous_pose = previous_pose;
  if (given.quality() != v1::QUALITY_UNSPECIFIED) {
    setup.camera.quality =
        static_cast<render::Quality>(given.quality() - v1::QUALITY_FAST);
  }
  return setup;
}

// Encodes the images of all the shots at once.
absl::Status EncodeAll(const std::vector<ShotWriter>& writers,
                       const Shots& shots) {
  std::vector<std::pair<int, int>> images;
  for (int shot = 0; shot < shots.size(); ++shot) {
    for (int image = 0; image < shots[shot].images_size(); ++image) {
      images.emplace_back(shot, image);
    }
  }
  std::vector<absl::Status> statuses(images.size());
  ParallelFor(std::ssize(images), [&](int i) {
    const auto [shot, image] = images[i];
    statuses[i] = writers[shot].Encode(image);
  });
  for (size_t i = 0; i < images.size(); ++i) {
    if (statuses[i].ok()) continue;
    return WithContext(CameraContext(shots[images[i].first].name()),
                       statuses[i]);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Rig::Member> Rig::Read(const v1::RigCamera& given,
                                      const v1::Checkpoint& checkpoint) {
  Member member = {.name = given.name(), .parent = given.camera().attach_to()};
  ASSIGN_OR_RETURN(member.outputs, ReadOutputs(given.outputs()));
  if (given.camera().has_previous_exposure()) {
    ASSIGN_OR_RETURN(
        member.given_exposure,
        ReadExposure(given.camera().previous_exposure(), "previous_exposure"));
  }
  for (const v1::Checkpoint::CameraHistory& history : checkpoint.cameras()) {
    if (history.name() != member.name) continue;
    ASSIGN_OR_RETURN(member.history, ReadHistory(history));
  }
  ASSIGN_OR_RETURN(member.setup, ReadSetup(given.camera()));
  return member;
}

absl::StatusOr<Rig> Rig::Make(const RigCameras& cameras,
                              const v1::Checkpoint& checkpoint,
                              Backend& backend) {
  ASSIGN_OR_RETURN(const RigSize size, MeasureRig(cameras, backend.limits,
                                                  backend.workers.threads()));
  RETURN_IF_ERROR(backend.memory.CheckCouldFit(size.shoot_bytes, kCapture));
  Rig rig(backend, size.shoot_bytes);
  const auto read_all = [&]() -> absl::Status {
    for (const v1::RigCamera& given : cameras) {
      if (std::ranges::count(rig.members_, given.name(), &Member::name) > 0) {
        return absl::InvalidArgumentError(absl::StrCat(
            "cameras has the name ", Quoted(given.name()), " more than once"));
      }
      absl::StatusOr<Member> member = Read(given, checkpoint);
      RETURN_IF_ERROR(
          WithContext(CameraContext(given.name()), member.status()));
      rig.members_.push_back(*std::move(member));
    }
    return absl::OkStatus();
  };
  if (size.lens_bytes == 0) {
    RETURN_IF_ERROR(read_all());
    return rig;
  }
  ASSIGN_OR_RETURN(const Lease memory,
                   backend.memory.Reserve(size.lens_bytes, "the lenses"));
  RETURN_IF_ERROR(backend.workers.Run(read_all));
  return rig;
}

absl::StatusOr<Lease> Rig::Reserve() const {
  if (members_.empty()) return Lease();
  return backend_->memory.Reserve(shoot_bytes_, kCapture);
}

absl::Status Rig::CheckParents(
    absl::FunctionRef<bool(uint32_t)> has_actor) const {
  for (const Member& member : members_) {
    if (member.parent == 0 || has_actor(member.parent)) continue;
    return WithReason(absl::NotFoundError(absl::StrCat(
                          CameraContext(member.name), "attach_to is ",
                          member.parent, ", and the tick has no such actor")),
                      "ACTOR_NOT_FOUND");
  }
  return absl::OkStatus();
}

absl::Status Rig::Fire(Member& member, const render::Frame& frame,
                       const Snapshot& snapshot, ShotWriter& writer,
                       v1::Shot& shot) {
  render::Camera camera = member.setup.camera;
  if (const ActorState* parent = FindActor(snapshot, member.parent)) {
    camera.pose = parent->pose * camera.pose;
    camera.previous_pose = parent->previous_pose * camera.previous_pose;
    camera.is_new = parent->is_new;
  }
  std::optional<Exposure> before = std::exchange(member.given_exposure, {});
  if (member.history && !before) {
    before = member.history->ExposureBefore(snapshot);
  }
  // An exposure from the future belongs to a run before a reset.
  if (before && before->time_s > snapshot.time_s) before.reset();
  if (before) {
    camera.previous_ev100 = before->ev100;
    camera.since_previous_s = snapshot.time_s - before->time_s;
  }

  shot.set_name(member.name);
  shot.set_frame(snapshot.frame);
  shot.set_time_s(snapshot.time_s);
  RETURN_IF_ERROR(
      WithContext(CameraContext(member.name), writer.Render(frame, camera)));

  member.history =
      Cadence{.first_time_s = member.history ? member.history->first_time_s
                                             : snapshot.time_s,
              .frame = snapshot.frame,
              .time_s = snapshot.time_s,
              .previous_exposure = before};
  if (shot.has_exposure_ev100()) {
    member.history->exposure = Exposure{shot.exposure_ev100(), snapshot.time_s};
  }
  return absl::OkStatus();
}

absl::Status Rig::Shoot(const render::Stage& stage, const Snapshot& snapshot,
                        Firing firing, Shots& shots) {
  RETURN_IF_ERROR(CheckParents(
      [&](uint32_t id) { return FindActor(snapshot, id) != nullptr; }));
  std::vector<Member*> due;
  for (Member& member : members_) {
    std::optional<Cadence>& history = member.history;
    if (history && !history->Precedes(snapshot)) history.reset();
    if (firing == Firing::kAll || !history ||
        history->IsDue(snapshot, member.setup.sensor_tick_s)) {
      due.push_back(&member);
    }
  }
  if (due.empty()) return absl::OkStatus();
  const auto shoot = [&]() -> absl::Status {
    const render::Frame frame(stage, snapshot);
    std::vector<ShotWriter> writers;
    writers.reserve(due.size());
    for (const Member* member : due) {
      writers.emplace_back(member->outputs, member->setup.intrinsics,
                           *shots.Add());
    }
    std::vector<absl::Status> statuses(due.size());
    ParallelJobs(std::ssize(due), [&](int i) {
      statuses[i] = Fire(*due[i], frame, snapshot, writers[i], shots[i]);
    });
    for (const absl::Status& status : statuses) RETURN_IF_ERROR(status);
    return EncodeAll(writers, shots);
  };
  return backend_->workers.Run(
      shoot, [&] { return backend_->memory.CheckWithinLimit(kCapture); });
}

void Rig::ForgetHistory(std::optional<uint64_t> kept_frame) {
  for (Member& member : members_) {
    if (member.history && member.history->frame != kept_frame) {
      member.history.reset();
    }
  }
}

void Rig::SaveHistory(v1::Checkpoint& checkpoint) const {
  for (const Member& member : members_) {
    if (!member.history) continue;
    const Cadence& history = *member.history;
    v1::Checkpoint::CameraHistory& out = *checkpoint.add_cameras();
    out.set_name(member.name);
    out.set_first_time_s(history.first_time_s);
    out.set_frame(history.frame);
    out.set_time_s(history.time_s);
    if (history.exposure) {
      WriteExposure(*history.exposure, *out.mutable_exposure());
    }
    if (history.previous_exposure) {
      WriteExposure(*history.previous_exposure,
                    *out.mutable_previous_exposure());
    }
  }
}

}  // namespace roadlens::server

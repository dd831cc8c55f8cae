#include "render/sensor/rewind.h"

#include "render/actors/actors.h"

namespace roadlens::render {

Rewinds::Rewinds(const Visibility& visibility, const Camera& camera,
                 const Snapshot& snapshot, double min_size_px)
    : indices_(visibility.draws().size()),
      any_motion_(camera.pose != camera.previous_pose) {
  const Vec3& eye_m = camera.pose.position_m;
  const Mat3 from_optical = glm::transpose(WorldToOptical(camera.pose));
  const Mat3 to_previous = WorldToOptical(camera.previous_pose);
  const auto add = [&](const Placement& now, const Placement& before,
                       bool valid) {
    const Mat3 back = Mat3(before.basis) * glm::inverse(Mat3(now.basis));
    rewinds_.push_back(
        {to_previous * back * from_optical,
         to_previous * (back * (eye_m - now.position_m) +
                        (before.position_m - camera.previous_pose.position_m)),
         valid && snapshot.step_s > 0 && !camera.is_new ? 1.0F : 0.0F});
  };
  add({}, {}, true);
  for (size_t i = 0; i < indices_.size(); ++i) {
    const Draw& draw = visibility.draws()[i];
    const ActorState* actor =
        FindActorShown(snapshot, draw.instance->object_id);
    if (actor == nullptr ||
        2 * glm::length(actor->box_extent_m) < min_size_px * draw.pixel_m)
      continue;
    const Placement& before =
        draw.scene->PreviousPlacement(draw.instance_index);
    any_motion_ |= before != draw.instance->placement;
    indices_[i] = static_cast<int>(rewinds_.size());
    add(draw.instance->placement, before, !actor->is_new);
  }
}

}  // namespace roadlens::render

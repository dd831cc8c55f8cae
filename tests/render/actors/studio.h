#ifndef ROADLENS_TESTS_RENDER_ACTORS_STUDIO_H_
#define ROADLENS_TESTS_RENDER_ACTORS_STUDIO_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/pose.h"
#include "render/lens/pinhole_lens.h"
#include "render/sensor/capture.h"

namespace roadlens::render {

// A small square camera at `eye_m` that frames `span_m` around `target_m`.
inline Camera LookAt(const Vec3& eye_m, const Vec3& target_m, double span_m,
                     int size = 96) {
  const Vec3 ahead_m = target_m - eye_m;
  const double distance_m = glm::length(ahead_m);
  const Pose pose =
      ToPose({.location_m = eye_m,
              .pitch_deg = RadToDeg(std::asin(ahead_m.z / distance_m)),
              .yaw_deg = RadToDeg(std::atan2(ahead_m.y, ahead_m.x))});
  const double focal = size * distance_m / span_m;
  return {.pose = pose,
          .previous_pose = pose,
          .lens = MakePinholeLens(
              {size, size, focal, focal, size / 2.0, size / 2.0})};
}

// The images of one camera.
struct Photo {
  Photo(const Stage& stage, const Snapshot& snapshot, const Camera& camera)
      : size(camera.lens->width()),
        rgb(3 * size * size),
        tags(size * size),
        ids(size * size) {
    Frame(stage, snapshot)
        .Render(camera, {.rgb = rgb, .tags = tags, .instances = ids});
  }

  Vec3 Color(int pixel) const {
    return {rgb[3 * pixel], rgb[3 * pixel + 1], rgb[3 * pixel + 2]};
  }
  std::vector<int> Pixels(uint32_t id, Tag tag) const {
    std::vector<int> pixels;
    for (int i = 0; i < size * size; ++i) {
      if (ids[i] == id && tags[i] == static_cast<int>(tag)) pixels.push_back(i);
    }
    return pixels;
  }
  // The pixels that are much brighter than in `other`.
  std::vector<int> LitSince(const Photo& other) const {
    std::vector<int> pixels;
    for (int i = 0; i < size * size; ++i) {
      const Vec3 gain = Color(i) - other.Color(i);
      if (std::max({gain.r, gain.g, gain.b}) > 70) pixels.push_back(i);
    }
    return pixels;
  }
  Vec3 MeanColor(const std::vector<int>& pixels) const {
    Vec3 sum;
    for (const int pixel : pixels) sum += Color(pixel);
    return sum / static_cast<double>(pixels.size());
  }
  // From 0 at the left and the top to 1.
  Vec2 Centroid(const std::vector<int>& pixels) const {
    Vec2 sum;
    for (const int pixel : pixels)
      sum += Vec2(glm::ivec2(pixel % size, pixel / size)) + 0.5;
    return sum / static_cast<double>(pixels.size() * size);
  }

  int size;
  std::vector<uint8_t> rgb;
  std::vector<uint8_t> tags;
  std::vector<uint32_t> ids;
};

inline Stage StageOf(SceneParts parts = {}) {
  return Stage(std::make_shared<const Scene>(std::move(parts)));
}

// The box around an instance's finest vertices, seen from `frame`.
inline Bounds VertexBounds(const Instance& instance, const Pose& frame = {}) {
  const Pose to_frame = Inverse(frame);
  const Mesh& mesh = instance.model->levels[0].mesh;
  Bounds bounds_m;
  for (size_t i = 0; i < mesh.vertices.size(); ++i) {
    bounds_m.Add(to_frame * (Vec3(instance.placement.basis * mesh.Position(i)) +
                             instance.placement.position_m));
  }
  return bounds_m;
}

}  // namespace roadlens::render

#endif  // ROADLENS_TESTS_RENDER_ACTORS_STUDIO_H_

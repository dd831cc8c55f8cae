#include "render/post/rain.h"

#include <algorithm>
#include <vector>

#include "core/parallel.h"
#include "core/random.h"
#include "render/post/rgb_row.h"
#include "render/post/streak.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/post/rain.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/lens/point_row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Drops live in a cube that tiles the world. Their places in it are 32-bit
// fractions, so moving them by `shift` wraps them round the camera for free.
// Writes where each drop is and where it was, in the optical frame.
void PlaceDrops(const Plane<int32_t>& places, int first, int count,
                glm::ivec3 shift, Mat3f cube_to_optical, Vec3f trail_m,
                PointRow heads, PointRow tails, float* range_m) {
  for (int i = 0; i < count; i += kLanes) {
    const auto axis = [&](int a) HWY_ATTR {
      return ToFloat(Load(places.Row(a) + first + i) + SplatInt(shift[a]));
    };
    const F3 head = cube_to_optical * F3{axis(0), axis(1), axis(2)};
    const F3 tail = head + Splat(trail_m);
    Store(head, heads, i);
    Store(tail, tails, i);
    Store(hn::Sqrt(Dot(head, head)), range_m + i);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

namespace {

HWY_EXPORT(PlaceDrops);

constexpr int kBatch = 1024;
constexpr int kMaxDrops = 16 * kBatch;  // In each layer, in the hardest rain.

// Far drops are drawn fewer and bigger than life, each standing for many.
struct Layer {
  double radius_m;
  double share;  // Of kMaxDrops.
  float drop_m;
};
constexpr Layer kLayers[] = {{12, 1, 0.008F}, {4, 0.4, 0.003F}};

constexpr double kFallMPerS = 8;
constexpr double kMaxWindMPerS = 4;
constexpr double kStreakS = 1 / 45.0;

const Plane<int32_t>& DropPlaces() {
  static const Plane<int32_t> places = [] {
    Plane<int32_t> plane(kMaxDrops, 3);
    Random random(1);
    std::generate(plane.Row(0), plane.Row(3),
                  [&] { return static_cast<int32_t>(random.Bits()); });
    return plane;
  }();
  return places;
}

void AddStreaks(const PostInputs& in, const Layer& layer,
                std::vector<Streak>& streaks) {
  const Vec3 velocity =
      Vec3(0.6, 0.8, 0) * (kMaxWindMPerS * in.weather.wind_intensity / 100) -
      Vec3(0, 0, kFallMPerS);
  const Vec3 turns = glm::fract((velocity * in.time_s - in.pose.position_m) /
                                (2 * layer.radius_m));
  const glm::ivec3 shift(glm::clamp(turns - 0.5, -0.5, 0.5) * (0x1p32 - 1));
  const Mat3 to_optical = WorldToOptical(in.pose);
  const Vec3f trail_m =
      to_optical * (in.velocity_m_per_s - velocity) * kStreakS;
  const int drops = static_cast<int>(
      kMaxDrops * layer.share * std::min(in.weather.precipitation / 100, 1.0));
  const Vec2f size(in.lens.width(), in.lens.height());
  const auto focal_px = static_cast<float>(in.lens.focal_px());

  Plane<float> rows(kBatch, 7);
  const PointRow heads{rows.Row(0), rows.Row(1), rows.Row(2)};
  const PointRow tails{rows.Row(3), rows.Row(4), rows.Row(5)};
  float* range_m = rows.Row(6);
  for (int first = 0; first < drops; first += kBatch) {
    const int count = std::min(kBatch, drops - first);
    HWY_DYNAMIC_DISPATCH(PlaceDrops)
    (DropPlaces(), first, count, shift, to_optical * (layer.radius_m * 0x1p-31),
     trail_m, heads, tails, range_m);
    in.lens.ProjectRow(count, heads);
    in.lens.ProjectRow(count, tails);
    for (int i = 0; i < count; ++i) {
      const Vec2f from(heads.x[i], heads.y[i]);
      const Vec2f to(tails.x[i], tails.y[i]);
      // Drops fade at the layer's edge, and where they would pass the lens.
      const float outward = range_m[i] / static_cast<float>(layer.radius_m);
      const float fade = std::min({4 - 4 * outward, 10 * outward - 1, 1.0F}) *
                         heads.z[i] * tails.z[i];
      const Vec2f beyond =
          glm::abs(from + to - size) - glm::abs(from - to) - size;
      if (std::min(fade, -std::max(beyond.x, beyond.y)) <= 0) continue;
      // Only a streak across a panorama's seam, or beside the lens, is so long.
      if (glm::distance(from, to) > std::max(size.x, size.y) / 2) continue;
      const float width_px = layer.drop_m * focal_px / range_m[i];
      const float drop_size = 0.4F + 0.1F * static_cast<float>(i % 7);
      streaks.push_back({from, to, range_m[i], std::clamp(width_px, 1.0F, 3.0F),
                         0.3F * fade * drop_size * std::min(width_px, 1.0F)});
    }
  }
}

}  // namespace

void DrawRain(const PostInputs& in, double metered_nits, RgbPlanes& nits) {
  if (in.weather.precipitation <= 0) return;
  std::vector<Streak> streaks;
  for (const Layer& layer : kLayers) AddStreaks(in, layer, streaks);
  // A drop is a tiny fisheye that shows mostly sky, which outshines the street.
  const Vec3f drop_nits = Vec3(2.85, 3, 3.2) * metered_nits;
  ParallelRuns(in.lens.height(), 4 * kBandRows, [&](int begin, int end) {
    DrawStreaks(streaks, in.range_m, drop_nits, begin, end, nits);
  });
}

}  // namespace roadlens::render
#endif

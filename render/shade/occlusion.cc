#include "render/shade/occlusion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/shade/occlusion.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/shade/half_size-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

constexpr int kSlices = 2;
constexpr int kSteps = 5;

// Taps are the same for a whole row, so they are plain loads. Four rows in turn
// take other directions and distances, and the blur averages them.
struct Side {
  int count = 0;                      // Of the taps that are inside the image.
  std::array<int, kSteps> offsets{};  // In values.
};
struct Slice {
  Vec2f direction;
  std::array<Side, 2> sides;  // Along the direction, and against it.
};

std::array<Slice, kSlices> RowSlices(const HalfGeometry& geometry, int y) {
  const float farthest_px = std::clamp(
      static_cast<float>(geometry.visibility().lens().focal_px()) / 8, 16.0F,
      float{HalfGeometry::kMargin});
  std::array<Slice, kSlices> slices;
  for (int i = 0; i < kSlices; ++i) {
    const float angle_rad =
        kPiF * (static_cast<float>(4 * i + y % 4) + 0.5F) / (4 * kSlices);
    const float stagger =
        static_cast<float>((y % 4 * 2 + y % 4 / 2 + 2 * i) % 4) / 4;
    slices[i].direction = {std::cos(angle_rad), std::sin(angle_rad)};
    for (int step = 0; step < kSteps; ++step) {
      const float distance_px = std::pow(
          farthest_px, (static_cast<float>(step) + 0.25F + stagger) / kSteps);
      glm::ivec2 tap = glm::floor(slices[i].direction * distance_px + 0.5F);
      for (Side& side : slices[i].sides) {
        if (y + tap.y >= 0 && y + tap.y < geometry.height())
          side.offsets[side.count++] = tap.y * geometry.stride() + tap.x;
        tap = -tap;
      }
    }
  }
  return slices;
}

// Within 0.005 rad.
HWY_INLINE F ArcCos(F cosine) {
  const F size = Min(hn::Abs(cosine), 1);
  const F angle = (kPiF / 2 - 0.168F * size) * hn::Sqrt(1.0F - size);
  return Select(cosine < 0, kPiF - angle, angle);
}

// The cosine-weighted light between the view direction and a horizon at
// `cosine` to it, for a normal with those parts along the view and that side.
HWY_INLINE F ArcLight(F cosine, F normal_view, F normal_side) {
  const F sine_squared = Max(1.0F - cosine * cosine, 0);
  return normal_view * sine_squared +
         normal_side * (ArcCos(cosine) - cosine * hn::Sqrt(sine_squared));
}

HWY_INLINE F Occlude(const HalfGeometry& geometry,
                     const std::array<Slice, kSlices>& slices, int x, int y) {
  const F3 point_m = LoadPoint(geometry, x, y);
  const F range_m = hn::Sqrt(Dot(point_m, point_m));
  // Beyond this, what it finds is smaller than a pixel.
  const F strength = Saturate((200.0F - range_m) * 0.01F);
  if (!Any(strength > 0)) return Splat(1);
  const F3 view = point_m * (-1.0F / range_m);
  // The nearer neighbour of each pair is the likelier to share the surface.
  const auto tangent = [&](F3 before_m, F3 after_m, bool has_before,
                           bool has_after) HWY_ATTR {
    const F3 back = point_m - before_m;
    const F3 on = after_m - point_m;
    return has_before && has_after
               ? Select(Dot(back, back) < Dot(on, on), back, on)
           : has_before ? back
                        : on;
  };
  const int last_row = geometry.height() - 1;
  const F3 right = tangent(LoadPoint(geometry, x - 1, y),
                           LoadPoint(geometry, x + 1, y), true, true);
  const F3 down = tangent(LoadPoint(geometry, x, std::max(y - 1, 0)),
                          LoadPoint(geometry, x, std::min(y + 1, last_row)),
                          y > 0, y < last_row);
  const F3 normal = Normalize(Cross(down, right));
  const F normal_view = Max(Dot(normal, view), 0.01F);
  const F radius_m = 1.6F + 0.03F * range_m;
  const F reach_m2 = radius_m * radius_m;

  const float* xs = geometry.x_m(y) + x;
  const float* ys = geometry.y_m(y) + x;
  const float* zs = geometry.z_m(y) + x;
  const auto to_tap = [&](ptrdiff_t offset) HWY_ATTR {
    return F3{Load(xs + offset), Load(ys + offset), Load(zs + offset)} -
           point_m;
  };
  // Most sides have no tap that would count, which takes little to see.
  unsigned occluded_sides = 0;
  for (int i = 0; i < 2 * kSlices; ++i) {
    const Side& side = slices[i / 2].sides[i % 2];
    F most = Splat(0);
    for (int step = 0; step < side.count; ++step) {
      const F3 to_m = to_tap(side.offsets[step]);
      const F squared_m2 = Dot(to_m, to_m);
      const F height_m = Dot(to_m, normal);
      most = hn::Max(most,
                     hn::Min(height_m * hn::Abs(height_m) * 256.0F - squared_m2,
                             reach_m2 - squared_m2));
    }
    occluded_sides |= unsigned{Any(most > 0)} << i;
  }
  if (occluded_sides == 0) return Splat(1);

  F lost = Splat(0);
  F open = Splat(1e-6F);
  const F per_squared_m2 = 1.5F / reach_m2;
  for (const Slice& slice : slices) {
    const F3 along = right * slice.direction.x + down * slice.direction.y;
    const F normal_side =
        Dot(normal, Normalize(along - view * Dot(along, view)));
    const F level_cosine = normal_side * InverseSqrt(normal_side * normal_side +
                                                     normal_view * normal_view);
    for (int i = 0; i < 2; ++i, occluded_sides >>= 1) {
      const F unoccluded = i == 0 ? -level_cosine : level_cosine;
      const F toward = i == 0 ? normal_side : -normal_side;
      const F whole = ArcLight(unoccluded, normal_view, toward);
      open = open + whole;
      if (occluded_sides % 2 == 0) continue;
      F horizon = unoccluded;
      for (const int offset :
           std::span(slice.sides[i].offsets.data(), slice.sides[i].count)) {
        const F3 to_m = to_tap(offset);
        const F squared_m2 = Dot(to_m, to_m) + 1e-8F;
        const F inverse_m = InverseSqrt(squared_m2);
        // Whole-pixel taps stray from the slice, so only what stands above the
        // surface may count.
        const F weight = Saturate(1.5F - squared_m2 * per_squared_m2) *
                         Saturate(Dot(to_m, normal) * inverse_m * 8.0F - 0.5F);
        horizon = hn::Max(
            horizon, Lerp(unoccluded, Dot(to_m, view) * inverse_m, weight));
      }
      lost = lost + whole - ArcLight(horizon, normal_view, toward);
    }
  }
  // Squared, as occluders usually go on beyond what the screen shows of them.
  const F share = Saturate(1.0F - lost / open);
  return Lerp(Splat(1), share * share, 0.92F * strength);
}

}  // namespace

void OccludeRows(const HalfGeometry& geometry, int begin, int end,
                 Plane<float>& shares) {
  for (int y = begin; y < end; ++y) {
    const auto slices = RowSlices(geometry, y);
    for (int x = 0; x < geometry.width(); x += kLanes)
      Store(Occlude(geometry, slices, x, y), &shares.At(x, y));
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(OccludeRows);

Plane<float> SkyShare(const HalfGeometry& geometry) {
  Plane<float> shares = geometry.MakePlane();
  ParallelRuns(geometry.height(), kHalfRowsPerRun, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(OccludeRows)(geometry, begin, end, shares);
  });
  return Smooth(geometry, shares);
}

}  // namespace roadlens::render
#endif

#include "render/shade/half_size.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/shade/half_size.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/shade/half_size-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

void HalveRow(const Visibility& visibility, int y, PointRow points_m,
              float* nearness) {
  constexpr int kRun = 128;
  alignas(64) std::array<std::array<float, kRun>, 3> rays;
  const int width = visibility.lens().width();
  for (int first = 0; first < width; first += kRun) {
    const int count = std::min(kRun, width - first);
    visibility.lens().UnprojectRow(
        first, 2 * y, count, {rays[0].data(), rays[1].data(), rays[2].data()});
    for (int i = 0; i < PaddedWidth(count); i += 2 * kLanes) {
      const F3 ray{LoadEvenOdd(&rays[0][i])[0], LoadEvenOdd(&rays[1][i])[0],
                   LoadEvenOdd(&rays[2][i])[0]};
      const F near =
          LoadEvenOdd(&visibility.nearness().At(first + i, 2 * y))[0];
      const F3 point_m =
          ray * (1.0F / (visibility.is_pinhole() ? near * ray.z : near));
      const int x = (first + i) / 2;
      Store(point_m.x, points_m.x + x);
      Store(point_m.y, points_m.y + x);
      Store(point_m.z, points_m.z + x);
      Store(near, nearness + x);
    }
  }
}

void SmoothRows(const HalfGeometry& geometry, const Plane<float>& half,
                int begin, int end, Plane<float>& smooth) {
  constexpr std::array<float, 5> kWeights = {0.5F, 1, 1, 1, 0.5F};
  std::vector<float> columns(geometry.width() + 4);
  for (int y = begin; y < end; ++y) {
    // fetch(i) gives the nearness and the value of tap i.
    const auto average = [&](int x, auto fetch) HWY_ATTR {
      const F nearness = Load(geometry.nearness(y) + x);
      F sum = Splat(0);
      F weights = Splat(0);
      for (int tap = 0; tap < 5; ++tap) {
        const auto [other, value] = fetch(tap - 2);
        const F weight = DepthLikeness(nearness, Load(other)) * kWeights[tap];
        sum = sum + weight * Load(value);
        weights = weights + weight;
      }
      return sum / weights;
    };
    for (int x = 0; x < geometry.width(); x += kLanes) {
      const auto above_or_below = [&](int step) {
        const int row = std::clamp(y + step, 0, geometry.height() - 1);
        return std::pair(geometry.nearness(row) + x, &half.At(x, row));
      };
      Store(average(x, above_or_below), &columns[x + 2]);
    }
    for (int x = 0; x < geometry.width(); x += kLanes) {
      const auto beside = [&](int step) {
        return std::pair(geometry.nearness(y) + x + step,
                         &columns[x + 2 + step]);
      };
      Store(average(x, beside), &smooth.At(x, y));
    }
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(HalveRow);
HWY_EXPORT(SmoothRows);

HalfGeometry::HalfGeometry(const Visibility& visibility)
    : visibility_(visibility),
      width_(PaddedWidth(visibility.lens().width()) / 2) {
  for (Plane<float>* plane : {&x_m_, &y_m_, &z_m_, &nearness_}) {
    *plane = {width_ + 2 * kMargin, (visibility.lens().height() + 1) / 2};
  }
  ParallelRuns(height(), kHalfRowsPerRun, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (Plane<float>* plane : {&x_m_, &y_m_, &z_m_, &nearness_}) {
        for (const int x : {0, kMargin + width_})
          std::fill_n(&plane->At(x, y), kMargin,
                      plane == &nearness_ ? 0 : 1e5F);
      }
      HWY_DYNAMIC_DISPATCH(HalveRow)
      (visibility, y,
       {&x_m_.At(kMargin, y), &y_m_.At(kMargin, y), &z_m_.At(kMargin, y)},
       &nearness_.At(kMargin, y));
    }
  });
}

Plane<float> HalfGeometry::MakePlane() const {
  Plane<float> plane(width_ + 1, height());
  for (int y = 0; y < height(); ++y) plane.At(width_, y) = 0;
  return plane;
}

Plane<float> Smooth(const HalfGeometry& geometry, const Plane<float>& half) {
  Plane<float> smooth = geometry.MakePlane();
  ParallelRuns(geometry.height(), kHalfRowsPerRun, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(SmoothRows)(geometry, half, begin, end, smooth);
  });
  return smooth;
}

}  // namespace roadlens::render
#endif

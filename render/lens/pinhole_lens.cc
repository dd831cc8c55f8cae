#include "render/lens/pinhole_lens.h"

#include <cmath>

#include "render/lens/patch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/lens/pinhole_lens.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/image/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

void UnprojectPinholeRow(const Pinhole& pinhole, int x, int y, int count,
                         PointRow rays) {
  const auto first_px = static_cast<float>(0.5 - pinhole.cx);
  const auto per_px = static_cast<float>(1 / pinhole.fx);
  const F v = Splat(static_cast<float>((y + 0.5 - pinhole.cy) / pinhole.fy));
  for (int i = 0; i < PaddedWidth(count); i += kLanes) {
    const F u = (ToFloat(LaneIndex() + SplatInt(x + i)) + first_px) * per_px;
    const F z = InverseSqrt(u * u + (v * v + 1.0F));
    Store(u * z, rays.x + i);
    Store(v * z, rays.y + i);
    Store(z, rays.z + i);
  }
}

void ProjectPinholeRow(const Pinhole& pinhole, int count, PointRow points) {
  const Vec2f focal(pinhole.fx, pinhole.fy);
  const Vec2f center(pinhole.cx, pinhole.cy);
  const F zero = Splat(0);
  for (int i = 0; i < count; i += kLanes) {
    const F x = Load(points.x + i);
    const F y = Load(points.y + i);
    const F z = Load(points.z + i);
    // The margin keeps the quotients finite.
    const M seen = z > (hn::Abs(x) + hn::Abs(y)) * 1e-9F + 1e-30F;
    const F per_z = 1.0F / z;
    Store(Select(seen, x * per_z * focal.x + center.x, zero), points.x + i);
    Store(Select(seen, y * per_z * focal.y + center.y, zero), points.y + i);
    Store(Select(seen, Splat(1), zero), points.z + i);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {
namespace {

HWY_EXPORT(UnprojectPinholeRow);
HWY_EXPORT(ProjectPinholeRow);

class PinholeLens final : public Lens {
 public:
  explicit PinholeLens(const Pinhole& pinhole) : face_{.pinhole = pinhole} {}

  int width() const override { return face_.pinhole.width; }
  int height() const override { return face_.pinhole.height; }
  double focal_px() const override {
    return std::sqrt(face_.pinhole.fx * face_.pinhole.fy);
  }

  std::optional<Vec2> Project(const Vec3& optical) const override {
    if (optical.z <= 0) return std::nullopt;
    return face_.pinhole.ToPixel(Vec2(optical) / optical.z);
  }
  std::optional<Vec3> Unproject(const Vec2& pixel) const override {
    return glm::normalize(Vec3(face_.pinhole.FromPixel(pixel), 1));
  }

  void UnprojectRow(int x, int y, int count, PointRow rays) const override {
    HWY_DYNAMIC_DISPATCH(UnprojectPinholeRow)(face_.pinhole, x, y, count, rays);
  }
  void ProjectRow(int count, PointRow points) const override {
    HWY_DYNAMIC_DISPATCH(ProjectPinholeRow)(face_.pinhole, count, points);
  }

  std::span<const LensFace> faces() const override { return {&face_, 1}; }
  const Plane<int32_t>& sources() const override { return empty_; }
  std::span<const LensPatch> patches(int /*tile*/) const override { return {}; }

 private:
  LensFace face_;
  Plane<int32_t> empty_;
};

}  // namespace

std::shared_ptr<const Lens> MakePinholeLens(const Pinhole& pinhole) {
  return std::make_shared<PinholeLens>(pinhole);
}

}  // namespace roadlens::render
#endif

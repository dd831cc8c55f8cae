// From triangle ids to interpolated attributes.
#if defined(ROADLENS_RENDER_SHADE_SURFACE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_SURFACE_INL_H_
#undef ROADLENS_RENDER_SHADE_SURFACE_INL_H_
#else
#define ROADLENS_RENDER_SHADE_SURFACE_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "render/image/lanes-inl.h"
#include "render/raster/visibility.h"
#include "render/shade/environment.h"
#include "render/shade/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Finds what each sample's ray meets. Everything is a function of the ray, so
// it works through any lens.
class SurfaceReader {
 public:
  SurfaceReader(const Visibility& visibility, const Environment& environment,
                bool with_relief)
      : visibility_(visibility),
        environment_(environment),
        with_relief_(with_relief),
        axes_(visibility.pose().rotation),
        pixel_rad_(static_cast<float>(1 / visibility.lens().focal_px())) {
    ids_.fill(kSkyId);
  }

  HWY_INLINE void Read(Samples& samples) {
    samples.is_surface = Less(SplatInt(kOutsideLensId), samples.id);
    if (!Any(samples.is_surface)) {
      samples.range_m = Splat(kFarM);
      return;
    }
    const Steps steps = PixelSteps(samples.ray);
    int material_count = 0;
    ForEachKey(
        samples.id, samples.is_surface, [&](int32_t id, M lanes) HWY_ATTR {
          const Triangle& triangle = Find(id);
          const bool is_first = material_count == 0;
          int key = 0;
          while (key < material_count &&
                 samples.materials[key] != triangle.material)
            ++key;
          if (key == material_count)
            samples.materials[material_count++] = triangle.material;
          // The first triangle fills every lane, so that none is left
          // undefined.
          if (is_first) {
            Interpolate(triangle, key, steps, samples,
                        [](auto& to, auto value) HWY_ATTR { to = value; });
          } else {
            Interpolate(triangle, key, steps, samples,
                        [lanes](auto& to, auto value)
                            HWY_ATTR { to = Select(lanes, value, to); });
          }
        });
    samples.range_m = Select(samples.is_surface, samples.range_m, Splat(kFarM));
  }

 private:
  // A value at the first corner, and its change to the second and third.
  template <typename T>
  struct Varying {
    T at, to_b, to_c;
  };
  struct Triangle {
    const Material* material;
    // Along a ray d: the range is 1 / (plane . d), and the weights of the
    // second and third corners are that times weight_b . d and weight_c . d.
    Vec3f plane, weight_b, weight_c;
    float least_nearness;
    Vec3f face_normal;
    Varying<Vec3f> normal, color;
    Varying<Vec2f> uv;
    Vec3f along_u, along_v;
    Vec3f emission_nits;
  };
  // How a ray changes from one pixel to the next.
  struct Steps {
    F3 right, down;
  };

  HWY_INLINE Steps PixelSteps(F3 ray) const {
    if (visibility_.is_pinhole()) {
      const F step = Dot(ray, axes_[0]) * pixel_rad_;
      return {Splat(axes_[1]) * step, Splat(-axes_[2]) * step};
    }
    const F3 right = Normalize(Cross(Splat(axes_[2]), ray)) * pixel_rad_;
    return {right, Cross(right, ray)};
  }

  template <typename Set>
  HWY_INLINE void Interpolate(const Triangle& triangle, int material,
                              const Steps& steps, Samples& out, Set set) const {
    const F range_m = 1.0F / Clamp(Dot(out.ray, triangle.plane),
                                   triangle.least_nearness, 1 / kNearM);
    // A sample may lie a little outside its triangle, but not far.
    const F b = Clamp(Dot(out.ray, triangle.weight_b) * range_m, -0.25F, 1.25F);
    const F c = Clamp(Dot(out.ray, triangle.weight_c) * range_m, -0.25F, 1.25F);
    const auto mix = [&](const Varying<Vec3f>& value) HWY_ATTR {
      return Splat(value.at) + Splat(value.to_b) * b + Splat(value.to_c) * c;
    };
    set(out.range_m, range_m);
    set(out.material, SplatInt(material));
    set(out.face_normal, Splat(triangle.face_normal));
    set(out.normal, mix(triangle.normal));
    set(out.color, mix(triangle.color));
    set(out.emission_nits, Splat(triangle.emission_nits));
    if (!IsTextured(*triangle.material)) return;

    const auto set_uv = [&](F2& to, Vec2f at, F along_b, F along_c) HWY_ATTR {
      set(to.u,
          at.x + along_b * triangle.uv.to_b.x + along_c * triangle.uv.to_c.x);
      set(to.v,
          at.y + along_b * triangle.uv.to_b.y + along_c * triangle.uv.to_c.y);
    };
    const auto set_slope = [&](F2& to, F3 step) HWY_ATTR {
      const F nearing = Dot(step, triangle.plane);
      set_uv(to, Vec2f(0),
             (Dot(step, triangle.weight_b) - b * nearing) * range_m,
             (Dot(step, triangle.weight_c) - c * nearing) * range_m);
    };
    set_uv(out.uv, triangle.uv.at, b, c);
    set_slope(out.uv_per_x, steps.right);
    set_slope(out.uv_per_y, steps.down);
    if (with_relief_ && triangle.material->relief != nullptr) {
      set(out.along_u, Splat(triangle.along_u));
      set(out.along_v, Splat(triangle.along_v));
    }
  }

  HWY_INLINE const Triangle& Find(int32_t id) {
    const uint32_t entry =
        static_cast<uint32_t>(id) * 0x9e3779b1U >> (32 - kCacheBits);
    auto* triangle = reinterpret_cast<Triangle*>(triangles_[entry].data());
    if (ids_[entry] != id) {
      ids_[entry] = id;
      SetUp(visibility_.Lookup(id), *triangle);
    }
    return *triangle;
  }

  HWY_NOINLINE void SetUp(const Hit& hit, Triangle& triangle) const {
    const Material& material = hit.draw.scene->Resolve(*hit.meshlet.material);
    const Instance& instance = *hit.draw.instance;
    const Mat3f& basis = instance.placement.basis;
    const Mesh& mesh = *hit.draw.mesh;
    const Vec3f a = visibility_.FromEye(hit, 0);
    const Vec3f ab = basis * (mesh.Position(hit.vertices[1]) -
                              mesh.Position(hit.vertices[0]));
    const Vec3f ac = basis * (mesh.Position(hit.vertices[2]) -
                              mesh.Position(hit.vertices[0]));
    const Vec3f area = glm::cross(ab, ac);
    const float volume = glm::dot(area, a);
    const float inverse = std::abs(volume) > 1e-20F ? 1 / volume : 0;
    const float side = volume > 0 ? -1 : 1;
    triangle.material = &material;
    triangle.plane = area * inverse;
    triangle.weight_b = glm::cross(ac, a) * inverse;
    triangle.weight_c = glm::cross(a, ab) * inverse;
    const float far_squared = std::max(
        {glm::dot(a, a), glm::dot(a + ab, a + ab), glm::dot(a + ac, a + ac)});
    triangle.least_nearness = 0.9F / std::sqrt(far_squared);
    triangle.face_normal =
        area * (side / std::sqrt(glm::dot(area, area) + 1e-30F));

    // Cofactors turn normals correctly under an uneven scale.
    Mat3f turn(glm::cross(basis[1], basis[2]), glm::cross(basis[2], basis[0]),
               glm::cross(basis[0], basis[1]));
    turn *= (material.double_sided && material.translucency == 0 ? side : 1) /
            (127 * glm::length(turn[2]));
    const Vec3f tint =
        material.base_color *
        (material.tint < 0 ? Vec3f(1) : instance.tints[material.tint]) / 255.0F;
    const auto vary = [&](auto value) {
      const auto at = value(mesh.vertices[hit.vertices[0]]);
      return Varying<std::remove_const_t<decltype(at)>>{
          at, value(mesh.vertices[hit.vertices[1]]) - at,
          value(mesh.vertices[hit.vertices[2]]) - at};
    };
    triangle.normal = vary([&](const MeshVertex& v) {
      return turn * Vec3f(v.normal[0], v.normal[1], v.normal[2]);
    });
    triangle.color = vary([&](const MeshVertex& v) {
      return tint * Vec3f(v.color[0], v.color[1], v.color[2]);
    });
    triangle.uv = vary([&](const MeshVertex& v) {
      return material.uv_transform ? (*material.uv_transform)(v.uv) : v.uv;
    });
    triangle.emission_nits = material.emission_nits == Vec3f(0)
                                 ? Vec3f(0)
                                 : Emission(material, instance);
    if (with_relief_ && material.relief != nullptr) {
      const Vec2f to_b = triangle.uv.to_b;
      const Vec2f to_c = triangle.uv.to_c;
      const float winding = to_b.x * to_c.y > to_b.y * to_c.x ? 1 : -1;
      const auto unit = [&](const Vec3f& v) {
        return v * (winding / std::sqrt(glm::dot(v, v) + 1e-30F));
      };
      triangle.along_u = unit(ab * to_c.y - ac * to_b.y);
      triangle.along_v = unit(ac * to_b.x - ab * to_c.x);
    }
  }

  float GlowLevel(Glow glow, const Instance& instance) const {
    const Snapshot& snapshot = environment_.snapshot;
    const auto shows = [&](SignalState state) {
      return snapshot.signals != nullptr &&
             static_cast<size_t>(instance.signal) < snapshot.signals->size() &&
             (*snapshot.signals)[instance.signal] == state;
    };
    switch (glow) {
      case Glow::kAlways:
        return 1;
      case Glow::kNight:
      case Glow::kWindows:
        return IsNight(snapshot.weather);
      case Glow::kSignalRed:
        return shows(SignalState::kRed);
      case Glow::kSignalYellow:
        return shows(SignalState::kYellow);
      case Glow::kSignalGreen:
        return shows(SignalState::kGreen);
      default:
        return instance.glow[static_cast<int>(glow)];
    }
  }

  // A lamp that can be seen at noon would be a white blot at night. Brightness
  // far above the street's is compressed, the more so the purer its colour.
  Vec3f Emission(const Material& material, const Instance& instance) const {
    const Vec3f nits =
        material.emission_nits * GlowLevel(material.glow, instance);
    const auto [low, high] = std::minmax({nits.r, nits.g, nits.b});
    if (high <= 0) return Vec3f(0);
    const float knee_nits =
        environment_.typical_nits * std::lerp(3.0F, 30.0F, low / high);
    return high <= knee_nits
               ? nits
               : nits * (knee_nits / high * (1 + std::log(high / knee_nits)));
  }

  static constexpr int kCacheBits = 7;

  const Visibility& visibility_;
  const Environment& environment_;
  bool with_relief_;
  Mat3f axes_;  // Forward, right, up.
  float pixel_rad_;
  std::array<int32_t, 1 << kCacheBits> ids_;
  // Raw bytes, as constructing this many triangles would cost more than a tile
  // of sky.
  alignas(Triangle) std::array<std::array<std::byte, sizeof(Triangle)>,
                               1 << kCacheBits> triangles_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_SURFACE_INL_H_

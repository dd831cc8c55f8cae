// From triangle ids to interpolated attributes.
#if defined(ROADLENS_RENDER_SHADE_SURFACE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_SURFACE_INL_H_
#undef ROADLENS_RENDER_SHADE_SURFACE_INL_H_
#else
#define ROADLENS_RENDER_SHADE_SURFACE_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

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
        is_pinhole_(visibility.is_pinhole()),
        axes_(visibility.pose().rotation),
        pixel_rad_(static_cast<float>(1 / visibility.lens().focal_px())) {
    known_.fill({kSkyId, 0});
  }

  // First lists which triangles are where, and then interpolates them in loops
  // with no branch to guess. Returns the materials that the batch uses.
  HWY_INLINE std::span<MaterialUse> Read(std::span<Samples> batch) {
    Part* first = firsts_.data();
    Part* other = others_.data();
    MaterialUse* use = uses_.data();
    int32_t last_id = -1;
    const Triangle* last = nullptr;
    for (Samples& samples : batch) {
      samples.is_surface = Less(SplatInt(kOutsideLensId), samples.id);
      samples.range_m = Splat(kFarM);
      if (All(Equal(samples.id, SplatInt(last_id)))) {
        *first++ = {samples.is_surface, &samples, last};
        *use++ = {samples.is_surface, &samples, last->material, true};
        continue;
      }
      MaterialUse* const first_use = use;
      ForEachKey(samples.id, samples.is_surface,
                 [&](int32_t id, M lanes) HWY_ATTR {
                   const Triangle& triangle = Find(id);
                   last_id = id;
                   last = &triangle;
                   if (use == first_use) {
                     *first++ = {samples.is_surface, &samples, &triangle};
                     *use++ = {lanes, &samples, triangle.material, true};
                     return;
                   }
                   *other++ = {lanes, &samples, &triangle};
                   MaterialUse* same = first_use;
                   while (same != use && same->material != triangle.material)
                     ++same;
                   if (same == use) {
                     *use++ = {lanes, &samples, triangle.material, false};
                   } else {
                     same->lanes = hn::Or(same->lanes, lanes);
                   }
                 });
    }
    // The first triangle fills every lane, so that none is left undefined.
    for (const Part& part : std::span(firsts_.data(), first))
      Interpolate(part, [](F& to, F value) HWY_ATTR { to = value; });
    for (const Part& part : std::span(others_.data(), other)) {
      Interpolate(part, [lanes = part.lanes](F& to, F value)
                            HWY_ATTR { to = Select(lanes, value, to); });
    }
    return {uses_.data(), use};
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
    // From a change of the ray to those of the planes of u, v and nearness. For
    // a pinhole, the change is along the image's x and y.
    Mat3f growth;
    Vec3f emission_nits;
    float translucency, casts_shadow;
    bool has_relief;
    Vec3f along_u, along_v;
  };
  // One triangle on some lanes of one vector.
  struct Part {
    M lanes;
    Samples* samples;
    const Triangle* triangle;
  };

  template <typename Set>
  HWY_INLINE void Interpolate(const Part& part, Set set) const {
    const Triangle& triangle = *part.triangle;
    Samples& out = *part.samples;
    const F3 ray = out.ray;
    const F range_m = 1.0F / Clamp(Dot(ray, triangle.plane),
                                   triangle.least_nearness, 1 / kNearM);
    // A sample may lie a little outside its triangle, but not far.
    const F b = Clamp(Dot(ray, triangle.weight_b) * range_m, -0.25F, 1.25F);
    const F c = Clamp(Dot(ray, triangle.weight_c) * range_m, -0.25F, 1.25F);
    const auto set_each = [&](F3& to, F3 value) HWY_ATTR {
      set(to.x, value.x);
      set(to.y, value.y);
      set(to.z, value.z);
    };
    const auto mix = [&](const Varying<Vec3f>& value) HWY_ATTR {
      return Splat(value.at) + Splat(value.to_b) * b + Splat(value.to_c) * c;
    };
    out.range_m = Select(part.lanes, range_m, out.range_m);
    set_each(out.face_normal, Splat(triangle.face_normal));
    set_each(out.normal, mix(triangle.normal));
    set_each(out.color, mix(triangle.color));
    set_each(out.emission_nits, Splat(triangle.emission_nits));
    set(out.translucency, Splat(triangle.translucency));
    set(out.casts_shadow, Splat(triangle.casts_shadow));

    const F2 moved{b * triangle.uv.to_b.x + c * triangle.uv.to_c.x,
                   b * triangle.uv.to_b.y + c * triangle.uv.to_c.y};
    set(out.uv.u, moved.u + triangle.uv.at.x);
    set(out.uv.v, moved.v + triangle.uv.at.y);
    // `growth` holds the change of the planes of u, v and nearness.
    const auto set_slope = [&](F2& to, F3 growth, F scale) HWY_ATTR {
      set(to.u, (growth.x - moved.u * growth.z) * scale);
      set(to.v, (growth.y - moved.v * growth.z) * scale);
    };
    if (is_pinhole_) {
      const F scale = Dot(ray, axes_[0]) * pixel_rad_ * range_m;
      set_slope(out.uv_per_x, Splat(triangle.growth[0]), scale);
      set_slope(out.uv_per_y, Splat(triangle.growth[1]), scale);
    } else {
      const F3 right = Normalize(Cross(Splat(axes_[2]), ray));
      set_slope(out.uv_per_x, triangle.growth * right, range_m * pixel_rad_);
      set_slope(out.uv_per_y, triangle.growth * Cross(right, ray),
                range_m * pixel_rad_);
    }
    if (triangle.has_relief) {
      set_each(out.along_u, Splat(triangle.along_u));
      set_each(out.along_v, Splat(triangle.along_v));
    }
  }

  HWY_INLINE const Triangle& Find(int32_t id) {
    Known& known = known_[static_cast<uint32_t>(id) * 0x9e3779b1U >> 23];
    // A batch must not overwrite a triangle that it has listed.
    const bool is_kept =
        known.id == id && made_ - known.number <= kTriangles - kBatchSamples;
    if (HWY_UNLIKELY(!is_kept)) known = {id, made_++};
    auto* triangle = reinterpret_cast<Triangle*>(
        triangles_[known.number % kTriangles].data());
    if (HWY_UNLIKELY(!is_kept)) SetUp(visibility_.Lookup(id), *triangle);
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
    triangle.translucency = material.translucency;
    triangle.casts_shadow = material.casts_shadow ? 1 : 0;
    const Vec2f to_b = triangle.uv.to_b;
    const Vec2f to_c = triangle.uv.to_c;
    const auto growth = [&](const Vec3f& step) {
      return Vec3f(to_b * glm::dot(step, triangle.weight_b) +
                       to_c * glm::dot(step, triangle.weight_c),
                   glm::dot(step, triangle.plane));
    };
    triangle.growth =
        is_pinhole_
            ? Mat3f(growth(axes_[1]), growth(-axes_[2]), Vec3f(0))
            : Mat3f(growth({1, 0, 0}), growth({0, 1, 0}), growth({0, 0, 1}));
    triangle.has_relief = with_relief_ && material.relief != nullptr;
    if (triangle.has_relief) {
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

  static constexpr uint32_t kTriangles = 256;

  struct Known {
    int32_t id;
    uint32_t number;  // How many triangles were set up before it.
  };

  const Visibility& visibility_;
  const Environment& environment_;
  bool with_relief_;
  bool is_pinhole_;
  Mat3f axes_;  // Forward, right, up.
  float pixel_rad_;
  std::array<Part, kBatchVectors> firsts_;
  std::array<Part, kBatchSamples> others_;
  std::array<MaterialUse, kBatchSamples> uses_;
  uint32_t made_ = 0;
  std::array<Known, 512> known_;  // By a hash of the id.
  // Raw bytes, as constructing this many triangles would cost more than a tile
  // of sky.
  alignas(Triangle) std::array<std::array<std::byte, sizeof(Triangle)>,
                               kTriangles> triangles_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_SURFACE_INL_H_

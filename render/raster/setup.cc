#include "render/raster/setup.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "core/random.h"
#include "render/raster/clip.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/raster/setup.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

// The x of a vertex that needs clipping.
constexpr int32_t kUnsnapped = 1 << 30;

// In subpixels from the middle of the view.
struct Snapped {
  int32_t x, y;
};

HWY_INLINE Pair Snap(F3 point, F inverse_w) {
  const F scale = inverse_w * static_cast<float>(kSubpixels);
  const F magic = Splat(0x1.8p23F);
  return {AsInt(hn::MulAdd(point.x, scale, magic)) - AsInt(magic),
          AsInt(hn::MulAdd(point.y, scale, magic)) - AsInt(magic)};
}

// One axis of the view. The pixels whose samples lie from `low` to `high` run
// from (low + to_first) >> kSubpixelBits up to the like of `high` and `to_end`.
struct Axis {
  Axis(int size, int spread)
      : size(size),
        to_first((size + 1) * kSubpixels / 2 - 1 - spread),
        to_end((size + 1) * kSubpixels / 2 + spread) {}

  HWY_INLINE M HoldsSample(I a, I b, I c) const {
    const I first = hn::Min(a, hn::Min(b, c)) + SplatInt(to_first);
    const I end = hn::Max(a, hn::Max(b, c)) + SplatInt(to_end);
    return Less(hn::Max(hn::ShiftRight<kSubpixelBits>(first), SplatInt(0)),
                hn::Min(hn::ShiftRight<kSubpixelBits>(end), SplatInt(size)));
  }
  int First(int a, int b, int c) const {
    return std::max((std::min(a, std::min(b, c)) + to_first) >> kSubpixelBits,
                    0);
  }
  int End(int a, int b, int c) const {
    return std::min((std::max(a, std::max(b, c)) + to_end) >> kSubpixelBits,
                    size);
  }

  int size, to_first, to_end;
};

template <bool kOrthographic>
class MeshletSetup {
 public:
  MeshletSetup(const RasterJob& job, const Draw& draw, const Meshlet& meshlet,
               const Material& material, const TriangleCache& cache,
               ReadyMeshlet& ready)
      : projection_(job.projection),
        across_(job.view.pinhole.width, job.spread),
        down_(job.view.pinhole.height, job.spread),
        draw_(draw),
        meshlet_(meshlet),
        material_(material),
        corners_(&draw.mesh->triangles[meshlet.first_triangle]),
        triangles_(cache.triangles(ready)),
        lows_(cache.lows(ready)),
        highs_(cache.highs(ready)),
        ready_(ready) {}

  // `id` is that of the meshlet's first triangle.
  void Run(int32_t id) {
    const bool needs_clipping = TransformVertices();
    const uint64_t survivors = needs_clipping ? Cull<true>() : Cull<false>();
    if (survivors == 0) return;
    if (!material_.cutout) return AddTriangles<false>(survivors, id);
    const CoverageMask& mask = material_.coverage();
    const int level = CutoutLevel(draw_, meshlet_);
    ready_.mask = {mask.words(level), mask.size_log2() - level, mask.sampler()};
    AddTriangles<true>(survivors, id);
  }

 private:
  // Returns whether any vertex needs clipping.
  HWY_INLINE bool TransformVertices() {
    const size_t first = meshlet_.first_vertex;
    const float* xs = &draw_.mesh->position_m[0][first];
    const float* ys = &draw_.mesh->position_m[1][first];
    const float* zs = &draw_.mesh->position_m[2][first];
    const Mat3f basis = draw_.instance->placement.basis;
    const Vec3f offset_m = draw_.offset_m;
    const Mat3f linear = projection_.linear;
    const Vec3f offset = projection_.offset;
    const int count = meshlet_.vertex_count;
    M all_snappable = AllLanes();
    for (int i = 0; i < count; i += kLanes) {
      const F3 local{Load(xs + i), Load(ys + i), Load(zs + i)};
      // Two steps rather than one matrix: the first is exact for ground chunks,
      // so vertices that they share stay equal.
      const F3 point =
          linear * (basis * local + Splat(offset_m)) + Splat(offset);
      const F w = kOrthographic ? Splat(1) : point.z;
      const F inverse_w = 1.0F / w;
      const auto [x, y] = Snap(point, inverse_w);
      const M snappable = hn::And(
          hn::Max(hn::Abs(point.x), hn::Abs(point.y)) < w * kGuardBandPx,
          w > kNearM);
      hn::StoreInterleaved2(Select(snappable, x, SplatInt(kUnsnapped)), y, kI,
                            &snapped_[2 * i]);
      Store(point.x, &points_[0][i]);
      Store(point.y, &points_[1][i]);
      Store(point.z, &points_[2][i]);
      Store(kOrthographic ? -point.z : inverse_w, &nearness_[i]);
      all_snappable = hn::And(all_snappable, snappable);
    }
    if (All(all_snappable)) return false;
    FindSidesBeyond();
    return true;
  }

  // Unlike pixel boxes, these tests hold for vertices behind the eye too.
  HWY_INLINE void FindSidesBeyond() {
    const Vec2f half_px = Vec2f(across_.size, down_.size) / 2.0F + 1.0F;
    const auto bit = [](M beyond, int value) HWY_ATTR {
      return AsInt(hn::VecFromMask(kF, beyond)) & SplatInt(value);
    };
    for (int i = 0; i < meshlet_.vertex_count; i += kLanes) {
      const F x = Load(&points_[0][i]);
      const F y = Load(&points_[1][i]);
      const F w = kOrthographic ? Splat(1) : Load(&points_[2][i]);
      Store(bit(-x > half_px.x * w, 1) | bit(-y > half_px.y * w, 2) |
                bit(x > half_px.x * w, 4) | bit(y > half_px.y * w, 8) |
                bit(w < kNearM, 16),
            &sides_beyond_[i]);
    }
  }

  // A bit for each triangle whose box holds a sample and that may face the eye.
  template <bool kNeedsClipping>
  HWY_INLINE uint64_t Cull() const {
    const int count = meshlet_.triangle_count;
    const I low_byte = SplatInt(255);
    uint64_t survivors = 0;
    for (int i = 0; i < count; i += kLanes) {
      // Lanes past the end belong to the next meshlet.
      const I packed = hn::IfThenElseZero(LaneIndex() < SplatInt(count - i),
                                          Load(corners_ + i));
      const I a = packed & low_byte;
      const I b = hn::ShiftRight<8>(packed) & low_byte;
      const I c = hn::ShiftRight<16>(packed);
      M in_view = AllLanes();
      if constexpr (kNeedsClipping) {
        const int32_t* sides = sides_beyond_.data();
        in_view = Equal(Gather(sides, a) & Gather(sides, b) & Gather(sides, c),
                        SplatInt(0));
        if (!Any(in_view)) continue;
      }
      const auto [ax, ay] = GatherPairs(snapped_.data(), a + a);
      const auto [bx, by] = GatherPairs(snapped_.data(), b + b);
      const auto [cx, cy] = GatherPairs(snapped_.data(), c + c);
      M keep = hn::And(across_.HoldsSample(ax, bx, cx),
                       down_.HoldsSample(ay, by, cy));
      if (!material_.double_sided) {
        // Rounding keeps the order of the two products, or makes them equal.
        keep = hn::AndNot(ToFloat(bx - ax) * ToFloat(cy - ay) <
                              ToFloat(cx - ax) * ToFloat(by - ay),
                          keep);
      }
      if constexpr (kNeedsClipping) {
        keep = hn::And(in_view, hn::Or(keep, Equal(hn::Max(ax, hn::Max(bx, cx)),
                                                   SplatInt(kUnsnapped))));
      }
      survivors |= uint64_t{Bits(keep)} << i;
    }
    return survivors & (~uint64_t{0} >> (64 - count));
  }

  HWY_INLINE Vec3f Point(int vertex) const {
    return {points_[0][vertex], points_[1][vertex], points_[2][vertex]};
  }

  // With homogeneous corners H, the plane G for which G . H equals a value at
  // each corner gives that value, over w, at any (x, y, 1).
  template <bool kCutout>
  HWY_INLINE void MakeSurface(const std::array<int, 3>& vertex,
                              Surface& surface) const {
    std::array<Vec3f, 3> h = {Point(vertex[0]), Point(vertex[1]),
                              Point(vertex[2])};
    if constexpr (kOrthographic) h[0].z = h[1].z = h[2].z = 1;
    const Vec3f ab = h[1] - h[0];
    const Vec3f ac = h[2] - h[0];
    const Vec3f normal = glm::cross(ab, ac);
    const float inverse = 1 / glm::dot(normal, h[0]);
    const auto plane = [&](float a, float b, float c) {
      return (normal * a + glm::cross(ac * (b - a) - ab * (c - a), h[0])) *
             inverse;
    };
    const float a = nearness_[vertex[0]];
    const float b = nearness_[vertex[1]];
    const float c = nearness_[vertex[2]];
    surface.nearness = kOrthographic ? plane(a, b, c) : normal * inverse;
    surface.least = std::min(a, std::min(b, c));
    surface.most = std::max(a, std::max(b, c));
    if constexpr (kCutout) {
      std::array<Vec2f, 3> uv;
      for (int i = 0; i < 3; ++i) {
        uv[i] = draw_.mesh->vertices[meshlet_.first_vertex + vertex[i]].uv;
        if (material_.uv_transform) uv[i] = (*material_.uv_transform)(uv[i]);
        uv[i] *= static_cast<float>(1 << ready_.mask.size_log2);
      }
      surface.u = plane(uv[0].x, uv[1].x, uv[2].x);
      surface.v = plane(uv[0].y, uv[1].y, uv[2].y);
    }
  }

  // Keeps the next triangle, whose surface is in place, if it shows anything.
  HWY_INLINE void Keep(Snapped a, Snapped b, Snapped c) {
    const int64_t area =
        int64_t{b.x - a.x} * (c.y - a.y) - int64_t{c.x - a.x} * (b.y - a.y);
    const Rect box{across_.First(a.x, b.x, c.x), down_.First(a.y, b.y, c.y),
                   across_.End(a.x, b.x, c.x), down_.End(a.y, b.y, c.y)};
    if (HWY_UNLIKELY((material_.double_sided ? area == 0 : area <= 0) ||
                     box.empty())) {
      return;
    }
    if (area < 0) std::swap(b, c);
    triangles_[count_].x = {a.x, b.x, c.x, a.x};
    triangles_[count_].y = {a.y, b.y, c.y, a.y};
    lows_[count_] = PackedRect(box).low;
    highs_[count_++] = PackedRect(box).high;
    pixels_ = Union(pixels_, box);
  }

  template <bool kCutout>
  HWY_INLINE void AddTriangles(uint64_t survivors, int32_t id) {
    const bool is_cut = !material_.clip_planes.empty();
    for (; survivors != 0; survivors &= survivors - 1) {
      const int triangle = std::countr_zero(survivors);
      const int32_t packed = corners_[triangle];
      const std::array<int, 3> vertex = {packed & 255, packed >> 8 & 255,
                                         packed >> 16};
      Surface& surface = triangles_[count_].surface;
      surface.id = id + triangle;
      MakeSurface<kCutout>(vertex, surface);
      const auto snapped = [&](int i) {
        return Snapped{snapped_[2 * vertex[i]], snapped_[2 * vertex[i] + 1]};
      };
      const Snapped a = snapped(0), b = snapped(1), c = snapped(2);
      if (HWY_UNLIKELY(is_cut ||
                       std::max(a.x, std::max(b.x, c.x)) == kUnsnapped)) {
        AddClipped(vertex, surface);
      } else {
        Keep(a, b, c);
      }
    }
    ready_.count = count_;
    ready_.pixels = pixels_;
  }

  HWY_NOINLINE void AddClipped(const std::array<int, 3> vertex,
                               Surface surface) {
    const std::array<Vec3f, 3> triangle = {Point(vertex[0]), Point(vertex[1]),
                                           Point(vertex[2])};
    if constexpr (!kOrthographic) {
      const auto [near_m, far_m] =
          std::minmax({triangle[0].z, triangle[1].z, triangle[2].z});
      surface.least = 1 / far_m;
      surface.most = 1 / std::max(near_m, kNearM);
    }
    const ClippedPolygon polygon = ClipTriangle(
        triangle, kOrthographic, projection_, material_.clip_planes);
    std::array<int32_t, ClippedPolygon::kCapacity> xs, ys;
    for (int i = 0; i < polygon.count; i += kLanes) {
      const F3 point{Load(&polygon.corners[0][i]), Load(&polygon.corners[1][i]),
                     Load(&polygon.corners[2][i])};
      const auto [x, y] =
          Snap(point, kOrthographic ? Splat(1) : 1.0F / point.z);
      Store(x, &xs[i]);
      Store(y, &ys[i]);
    }
    for (int i = 2; i < polygon.count; ++i) {
      triangles_[count_].surface = surface;
      Keep({xs[0], ys[0]}, {xs[i - 1], ys[i - 1]}, {xs[i], ys[i]});
    }
  }

  const Projection& projection_;
  const Axis across_, down_;
  const Draw& draw_;
  const Meshlet& meshlet_;
  const Material& material_;
  const int32_t* corners_;
  ReadyTriangle* triangles_;
  int32_t* lows_;
  int32_t* highs_;
  ReadyMeshlet& ready_;
  int count_ = 0;
  Rect pixels_{kMaxImageSide, kMaxImageSide, 0, 0};

  template <typename T>
  using PerVertex = std::array<T, kMaxMeshletVertices>;
  alignas(64) std::array<PerVertex<float>, 3> points_;
  alignas(64) PerVertex<float> nearness_;
  alignas(64) PerVertex<int32_t> sides_beyond_;
  alignas(64) std::array<int32_t, 2 * kMaxMeshletVertices> snapped_;  // x, y.
};

}  // namespace

void SetUp(const RasterJob& job, const Draw& draw, const Meshlet& meshlet,
           const Material& material, int32_t id, const TriangleCache& cache,
           ReadyMeshlet& ready) {
  if (job.view.orthographic) {
    MeshletSetup<true>(job, draw, meshlet, material, cache, ready).Run(id);
  } else {
    MeshletSetup<false>(job, draw, meshlet, material, cache, ready).Run(id);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {
namespace {

HWY_EXPORT(SetUp);

// Ground of one material is one surface across chunks; anything else differs
// between instances. Depends on no address, so that pictures repeat.
int32_t SurfaceKey(const Draw& draw, const Material& material) {
  const auto& materials = draw.mesh->materials;
  const uint64_t owner =
      material.wetting == Wetting::kNone
          ? Mix(draw.instance_index, draw.instance->object_id)
          : 0;
  uint64_t kind = static_cast<uint64_t>(material.tag);
  if (owner != 0) {
    while (materials[kind % materials.size()].get() != &material) ++kind;
  }
  return static_cast<int32_t>(Mix(owner + kind)) | 1;
}

SlotTable::Row DescribeSlot(const Draw& draw, int draw_number, int index) {
  const auto tag_of = [&](const Material& source) {
    const Tag tag = draw.scene->Resolve(source).tag;
    return tag == Tag::kUnlabeled ? draw.instance->tag : tag;
  };
  const Mesh& mesh = *draw.mesh;
  const Material& material = *mesh.meshlets[index].material;
  const Tag tag = tag_of(material);
  constexpr size_t kFewMaterials = 12;
  const bool has_one_tag =
      mesh.materials.size() <= kFewMaterials &&
      std::ranges::all_of(mesh.materials, [&](const MaterialPtr& other) {
        return tag_of(*other) == tag;
      });
  const auto count = static_cast<int32_t>(mesh.meshlets.size());
  return {draw_number,
          static_cast<int32_t>(tag),
          static_cast<int32_t>(draw.instance->object_id),
          SurfaceKey(draw, material),
          (draw.first_slot + (has_one_tag ? 0 : index)) << kTriangleBits,
          (draw.first_slot + (has_one_tag ? count : index + 1))
              << kTriangleBits};
}

}  // namespace

TriangleCache::TriangleCache() : buffer_(AcquireBuffer(sizeof(Store))) {
  store().slots.fill(-1);
}

const ReadyMeshlet& TriangleCache::Add(const RasterJob& job, int draw_index,
                                       int index, SlotTable* slots) {
  const Draw& draw = job.draws[draw_index];
  const int32_t slot = draw.first_slot + index;
  store().slots[slot % kMeshlets] = slot;
  ReadyMeshlet& ready = store().meshlets[slot % kMeshlets] = {.first = end_};
  const Meshlet& meshlet = draw.mesh->meshlets[index];
  const Material& material = draw.scene->Resolve(*meshlet.material);
  if (!material.visible || (job.view.orthographic && !material.casts_shadow))
    return ready;
  HWY_DYNAMIC_DISPATCH(SetUp)
  (job, draw, meshlet, material, slot << kTriangleBits, *this, ready);
  end_ += ready.count;
  if (ready.count > 0 && slots != nullptr)
    slots->Set(slot, DescribeSlot(draw, job.first_draw + draw_index, index));
  return ready;
}

}  // namespace roadlens::render
#endif

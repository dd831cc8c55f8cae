// Transforms one meshlet and sets up the triangles that touch one tile.
#if defined(ROADLENS_RENDER_RASTER_MESHLET_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_RASTER_MESHLET_INL_H_
#undef ROADLENS_RENDER_RASTER_MESHLET_INL_H_
#else
#define ROADLENS_RENDER_RASTER_MESHLET_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "render/image/lanes-inl.h"
#include "render/image/simd-inl.h"
#include "render/raster/clip.h"
#include "render/raster/fill-inl.h"
#include "render/raster/rasterizer.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

template <bool kOrthographic>
class MeshletDrawer {
 public:
  MeshletDrawer(const RasterJob& job, const Projection& projection,
                const Rect& tile)
      : projection_(projection),
        tile_(tile),
        stride_(PaddedWidth(job.view.pinhole.width)),
        target_count_(job.samples.size()) {
    const Pinhole& image = job.view.pinhole;
    origin_px_ = Vec2f(tile.x0, tile.y0) + 0.5F -
                 Vec2f(image.width, image.height) / 2.0F;
    for (size_t i = 0; i < target_count_; ++i) {
      const auto [x, y] = kSampleOffsets[i];
      SamplePlanes& planes = job.samples[i];
      // Unwanted depths go to memory that the next tile reuses from the cache.
      if (planes.nearness.empty()) scratch_[i] = {image.width, kMaxTileHeight};
      targets_[i] = {
          planes.nearness.empty() ? scratch_[i].Row(0)
                                  : &planes.nearness.At(tile.x0, tile.y0),
          // Never written if orthographic, but still offset.
          kOrthographic ? reinterpret_cast<int32_t*>(planes.nearness.Row(0))
                        : &planes.ids.At(tile.x0, tile.y0),
          {x, y},
          origin_px_ + Vec2f(x, y) / static_cast<float>(kSubpixels)};
      spread_ = std::max({spread_, std::abs(x), std::abs(y)});
    }
  }

  std::span<const TileTarget> targets() const {
    return {targets_.data(), target_count_};
  }

  // `id` is that of the meshlet's first triangle. Returns false if none of its
  // triangles comes near a sample of the tile.
  bool Draw(const render::Draw& draw, const Meshlet& meshlet,
            const Material& material, int32_t id) {
    const bool needs_clipping = TransformVertices(draw, meshlet);
    const bool both_sides = material.double_sided;
    const int32_t* triangles = &draw.mesh->triangles[meshlet.first_triangle];
    const uint64_t survivors =
        needs_clipping
            ? CullTriangles<true>(triangles, meshlet.triangle_count, both_sides)
            : CullTriangles<false>(triangles, meshlet.triangle_count,
                                   both_sides);
    if (survivors == 0) return false;
    Batch batch{triangles, &draw.mesh->vertices[meshlet.first_vertex],
                survivors, id, both_sides};
    cuts_ = material.clip_planes;
    // Sends every triangle through the clipper.
    if (HWY_UNLIKELY(!cuts_.empty())) boxes_.fill(kUnsnapped);
    if (material.cutout) {
      if (HWY_UNLIKELY(material.uv_transform.has_value())) {
        for (int i = 0; i < meshlet.vertex_count; ++i)
          moved_[i].uv = (*material.uv_transform)(batch.vertices[i].uv);
        batch.vertices = moved_.data();
      }
      const CoverageMask& mask = material.coverage();
      const int level = CutoutLevel(draw, meshlet);
      DrawTriangles<true>(
          batch, {mask.words(level), mask.size_log2() - level, mask.sampler()});
    } else {
      DrawTriangles<false>(batch, {});
    }
    return true;
  }

 private:
  // The `boxes_` entry of a vertex that needs clipping: the largest box.
  static constexpr int32_t kUnsnapped = 0;

  struct Batch {
    const int32_t* triangles;
    const MeshVertex* vertices;
    uint64_t survivors;
    int32_t id;
    bool both_sides;
  };
  struct SnappedLanes {
    I x, y;
  };

  // Snapping is about the middle of the image, so every tile rounds alike.
  HWY_INLINE SnappedLanes Snap(F3 point, F inverse_w) const {
    const F scale = inverse_w * static_cast<float>(kSubpixels);
    const F magic = Splat(0x1.8p23F);
    const auto snap = [&](F value, float origin_px) HWY_ATTR {
      return AsInt(hn::MulAdd(value, scale, magic)) -
             AsInt(magic + origin_px * kSubpixels);
    };
    return {snap(point.x, origin_px_.x), snap(point.y, origin_px_.y)};
  }

  // Returns whether any vertex needs clipping.
  HWY_INLINE bool TransformVertices(const render::Draw& draw,
                                    const Meshlet& meshlet) {
    const auto& position_m = draw.mesh->position_m;
    const Mat3f basis = draw.instance->placement.basis;
    const I width = SplatInt(tile_.width());
    const I height = SplatInt(tile_.height());
    const auto pixel = [](I subpixels, int bias, I limit) HWY_ATTR {
      return hn::Min(
          hn::Max(hn::ShiftRight<kSubpixelBits>(subpixels + SplatInt(bias)),
                  SplatInt(0)),
          limit);
    };
    M all_snappable = AllLanes();
    for (int i = 0; i < meshlet.vertex_count; i += kLanes) {
      const size_t at = meshlet.first_vertex + i;
      const F3 local{Load(&position_m[0][at]), Load(&position_m[1][at]),
                     Load(&position_m[2][at])};
      // Two steps rather than one matrix: the first is exact for ground chunks,
      // so vertices that they share stay equal.
      const F3 point =
          projection_.linear * (basis * local + Splat(draw.offset_m)) +
          Splat(projection_.offset);
      const F w = kOrthographic ? Splat(1) : point.z;
      const F inverse_w = 1.0F / w;
      const auto [x, y] = Snap(point, inverse_w);
      const M snappable = hn::And(
          hn::Max(hn::Abs(point.x), hn::Abs(point.y)) < w * kGuardBandPx,
          w > kNearM);
      // First and inverted last pixels as bytes: a triangle's box is then the
      // bytewise minimum of its corners'.
      const I first =
          pixel(x, kSubpixels - 1 - spread_, width) |
          hn::ShiftLeft<8>(pixel(y, kSubpixels - 1 - spread_, height));
      const I end = pixel(x, kSubpixels + spread_, width) |
                    hn::ShiftLeft<8>(pixel(y, kSubpixels + spread_, height));
      Store(Select(snappable, first | hn::ShiftLeft<16>(hn::Not(end)),
                   SplatInt(kUnsnapped)),
            &boxes_[i]);
      Store(x, &snapped_x_[i]);
      Store(y, &snapped_y_[i]);
      Store(point.x, &points_[0][i]);
      Store(point.y, &points_[1][i]);
      Store(point.z, &points_[2][i]);
      Store(kOrthographic ? -point.z : inverse_w, &nearness_[i]);
      all_snappable = hn::And(all_snappable, snappable);
    }
    if (All(all_snappable)) return false;
    FindSidesBeyond(meshlet.vertex_count);
    return true;
  }

  // Unlike pixel boxes, these tests hold for vertices behind the eye too.
  HWY_INLINE void FindSidesBeyond(int vertex_count) {
    const Vec2f low = origin_px_ - 1.0F;
    const Vec2f high = origin_px_ + Vec2f(tile_.width(), tile_.height());
    const auto bit = [](M beyond, int value) HWY_ATTR {
      return AsInt(hn::VecFromMask(kF, beyond)) & SplatInt(value);
    };
    for (int i = 0; i < vertex_count; i += kLanes) {
      const F x = Load(&points_[0][i]);
      const F y = Load(&points_[1][i]);
      const F w = kOrthographic ? Splat(1) : Load(&points_[2][i]);
      Store(bit(x < low.x * w, 1) | bit(y < low.y * w, 2) |
                bit(x > high.x * w, 4) | bit(y > high.y * w, 8) |
                bit(w < kNearM, 16),
            &sides_beyond_[i]);
    }
  }

  // A bit for each triangle whose box holds a sample and that may face the eye.
  template <bool kNeedsClipping>
  HWY_INLINE uint64_t CullTriangles(const int32_t* triangles, int count,
                                    bool both_sides) const {
    const hn::Repartition<uint8_t, IntTag> bytes;
    const I low_byte = SplatInt(255);
    uint64_t survivors = 0;
    for (int i = 0; i < count; i += kLanes) {
      const I packed = Load(triangles + i);
      const I a = packed & low_byte;
      const I b = hn::ShiftRight<8>(packed) & low_byte;
      const I c = hn::ShiftRight<16>(packed);
      M keep = AllLanes();
      if constexpr (kNeedsClipping) {
        const int32_t* sides = sides_beyond_.data();
        keep = Equal(Gather(sides, a) & Gather(sides, b) & Gather(sides, c),
                     SplatInt(0));
        if (!Any(keep)) continue;
      }
      const auto box_of = [&](I vertex) HWY_ATTR {
        return hn::BitCast(bytes, Gather(boxes_.data(), vertex));
      };
      const I box =
          hn::BitCast(kI, hn::Min(box_of(a), hn::Min(box_of(b), box_of(c))));
      const I end = hn::Not(hn::ShiftRight<16>(box));
      const I high_byte = SplatInt(255 << 8);
      keep = hn::And(keep, hn::And(Less(box & low_byte, end & low_byte),
                                   Less(box & high_byte, end & high_byte)));
      if (!both_sides && Any(keep)) {
        const I ax = Gather(snapped_x_.data(), a);
        const I ay = Gather(snapped_y_.data(), a);
        const auto from_a =
            [](const int32_t* values, I vertex, I origin)
                HWY_ATTR { return ToFloat(Gather(values, vertex) - origin); };
        // Rounding keeps the order of the two products, or makes them equal.
        const M backward =
            from_a(snapped_x_.data(), b, ax) *
                from_a(snapped_y_.data(), c, ay) <
            from_a(snapped_x_.data(), c, ax) * from_a(snapped_y_.data(), b, ay);
        keep = hn::And(
            keep, hn::Or(hn::Not(backward), Equal(box, SplatInt(kUnsnapped))));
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
  HWY_INLINE Surface MakeSurface(const std::array<int, 3>& vertex,
                                 const MeshVertex* attributes,
                                 float mask_size) const {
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
    Surface surface{
        .nearness = kOrthographic ? plane(a, b, c) : normal * inverse,
        .least = std::min(a, std::min(b, c)),
        .most = std::max(a, std::max(b, c))};
    if constexpr (kCutout) {
      const auto uv = [&](int corner) {
        return attributes[vertex[corner]].uv * mask_size;
      };
      surface.u = plane(uv(0).x, uv(1).x, uv(2).x);
      surface.v = plane(uv(0).y, uv(1).y, uv(2).y);
    }
    return surface;
  }

  // Makes the area positive; false if the triangle shows nothing.
  static HWY_INLINE bool Orient(std::array<Snapped, 3>& corners,
                                bool both_sides) {
    auto& [a, b, c] = corners;
    const int64_t area =
        int64_t{b.x - a.x} * (c.y - a.y) - int64_t{c.x - a.x} * (b.y - a.y);
    if (area >= 0 || !both_sides) return area > 0;
    std::swap(b, c);
    return true;
  }

  template <bool kCutout>
  HWY_NOINLINE void DrawTriangles(const Batch batch, const Mask mask) const {
    const TriangleFiller<kOrthographic, kCutout> filler(tile_, stride_, mask);
    for (uint64_t left = batch.survivors; left != 0; left &= left - 1) {
      const int triangle = std::countr_zero(left);
      const int32_t packed = batch.triangles[triangle];
      const std::array<int, 3> vertex = {packed & 255, packed >> 8 & 255,
                                         packed >> 16};
      Surface surface = MakeSurface<kCutout>(
          vertex, batch.vertices, static_cast<float>(1 << mask.size_log2));
      surface.id = batch.id + triangle;
      if (HWY_UNLIKELY(boxes_[vertex[0]] == kUnsnapped ||
                       boxes_[vertex[1]] == kUnsnapped ||
                       boxes_[vertex[2]] == kUnsnapped)) {
        DrawClipped(vertex, surface, batch.both_sides, filler);
        continue;
      }
      const auto snapped = [&](int i) {
        return Snapped{snapped_x_[vertex[i]], snapped_y_[vertex[i]]};
      };
      std::array<Snapped, 3> corners = {snapped(0), snapped(1), snapped(2)};
      if (Orient(corners, batch.both_sides))
        filler.Fill(corners, surface, targets());
    }
  }

  template <typename Filler>
  HWY_NOINLINE void DrawClipped(const std::array<int, 3> vertex,
                                Surface surface, bool both_sides,
                                const Filler& filler) const {
    const std::array<Vec3f, 3> triangle = {Point(vertex[0]), Point(vertex[1]),
                                           Point(vertex[2])};
    if constexpr (!kOrthographic) {
      const auto [near_m, far_m] =
          std::minmax({triangle[0].z, triangle[1].z, triangle[2].z});
      surface.least = 1 / far_m;
      surface.most = 1 / std::max(near_m, kNearM);
    }
    const ClippedPolygon polygon =
        ClipTriangle(triangle, kOrthographic, projection_, cuts_);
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
      std::array<Snapped, 3> corners = {
          {{xs[0], ys[0]}, {xs[i - 1], ys[i - 1]}, {xs[i], ys[i]}}};
      if (Orient(corners, both_sides)) filler.Fill(corners, surface, targets());
    }
  }

  const Projection& projection_;
  Rect tile_;
  int stride_;
  size_t target_count_;
  std::array<TileTarget, kMaxSamples> targets_;
  std::array<Plane<float>, kMaxSamples> scratch_;
  Vec2f origin_px_;  // The first pixel's centre, from the middle of the image.
  int spread_ = 0;   // How far samples lie from the centre, in subpixels.
  std::span<const ClipPlane> cuts_;  // Of the meshlet being drawn.

  template <typename T>
  using PerVertex = std::array<T, kMaxMeshletVertices>;
  alignas(64) std::array<PerVertex<float>, 3> points_{};
  alignas(64) PerVertex<float> nearness_{};
  alignas(64) PerVertex<int32_t> snapped_x_{}, snapped_y_{}, boxes_{};
  alignas(64) PerVertex<int32_t> sides_beyond_{};
  PerVertex<MeshVertex> moved_;  // By a uv transform.
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_MESHLET_INL_H_

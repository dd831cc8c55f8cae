#include "render/raster/setup.h"

#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "render/raster/clip.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/raster/setup.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/lanes-inl.h"
#include "render/raster/overlap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

// The x of a vertex that needs clipping.
constexpr int32_t kUnsnapped = 1 << 30;

// In subpixels from the middle of the view.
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

  // The first pixel and the end.
  HWY_INLINE Pair Pixels(I a, I b, I c) const {
    const I first = hn::Min(a, hn::Min(b, c)) + SplatInt(to_first);
    const I end = hn::Max(a, hn::Max(b, c)) + SplatInt(to_end);
    return {hn::Max(hn::ShiftRight<kSubpixelBits>(first), SplatInt(0)),
            hn::Min(hn::ShiftRight<kSubpixelBits>(end), SplatInt(size))};
  }

  int size, to_first, to_end;
};

// Corner `i` of a triangle that is packed as a Mesh's are.
HWY_INLINE size_t Corner(const int32_t& packed, int i) {
  static_assert(std::endian::native == std::endian::little);
  return reinterpret_cast<const uint8_t*>(&packed)[i];
}

// A triangle's snapped corners in each lane.
struct Outline {
  // Has the sign of the area. Floats give it where integers would wrap.
  HWY_INLINE I Winding() const {
    const I ab_x = b.first - a.first, ab_y = b.second - a.second;
    const I ac_x = c.first - a.first, ac_y = c.second - a.second;
    const F rough =
        ToFloat(ab_x) * ToFloat(ac_y) - ToFloat(ac_x) * ToFloat(ab_y);
    return Select(hn::Abs(rough) < 0x1p30F, ab_x * ac_y - ac_x * ab_y,
                  AsInt(rough));
  }

  Pair a, b, c;
};

template <bool kOrthographic>
class MeshletSetup {
 public:
  MeshletSetup(const RasterJob& job, const Draw& draw, const Meshlet& meshlet,
               const Material& material, ReadyTriangles triangles,
               ReadyMeshlet& ready)
      : projection_(job.projection),
        across_(job.view.pinhole.width, job.spread),
        down_(job.view.pinhole.height, job.spread),
        draw_(draw),
        meshlet_(meshlet),
        material_(material),
        corners_(&draw.mesh->triangles[meshlet.first_triangle]),
        triangles_(triangles),
        ready_(ready) {}

  // `id` is that of the meshlet's first triangle.
  HWY_FLATTEN void Run(int32_t id) {
    id_ = id;
    if (material_.cutout) {
      const CoverageMask& mask = material_.coverage();
      const int level = CutoutLevel(draw_, meshlet_);
      ready_.mask = {mask.words(level), mask.size_log2() - level,
                     mask.sampler()};
    }
    if (TransformVertices() || !material_.clip_planes.empty()) {
      AddWithClipping();
    } else {
      int32_t* end = sources_.data();
      for (int first = 0; first < meshlet_.triangle_count; first += kLanes) {
        end = Append(
            Sources(first),
            hn::And(IsInMeshlet(first), Shows(Outlines(corners_ + first))),
            end);
      }
      Write(sources_.data(), static_cast<int>(end - sources_.data()));
    }
    ready_.pixels = Around(lows_, highs_).Unpack();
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
      hn::StoreInterleaved4(
          point.x, point.y, point.z,
          kOrthographic ? -point.z
                        : Select(w > kNearM, inverse_w, Splat(1 / kNearM)),
          kF, &points_[4 * i]);
      all_snappable = hn::And(all_snappable, snappable);
    }
    return !All(all_snappable);
  }

  HWY_INLINE M IsInMeshlet(int first) const {
    return Less(LaneIndex(), SplatInt(meshlet_.triangle_count - first));
  }
  // The corners of triangles from `first` on, with their numbers above them.
  HWY_INLINE I Sources(int first) const {
    return Load(corners_ + first) |
           hn::ShiftLeft<24>(LaneIndex() + SplatInt(first));
  }
  HWY_INLINE Outline Outlines(const int32_t* packed) const {
    const auto corner = [&](int i) HWY_ATTR {
      return LoadPairs(
          [&](int lane) { return &snapped_[2 * Corner(packed[lane], i)]; });
    };
    return {corner(0), corner(1), corner(2)};
  }
  HWY_INLINE Quad Points(const int32_t* packed, int corner) const {
    return LoadQuads(
        [&](int lane) { return &points_[4 * Corner(packed[lane], corner)]; });
  }

  // Whether each triangle's box holds a sample, and it faces the eye.
  HWY_INLINE M Shows(const Outline& outline) const {
    const auto [a, b, c] = outline;
    const auto [x0, x1] = across_.Pixels(a.first, b.first, c.first);
    const auto [y0, y1] = down_.Pixels(a.second, b.second, c.second);
    const I winding = outline.Winding();
    return hn::And(
        hn::And(Less(x0, x1), Less(y0, y1)),
        Less(SplatInt(0), material_.double_sided ? hn::Abs(winding) : winding));
  }

  // Unlike pixel boxes, this test holds for corners behind the eye too.
  HWY_INLINE M IsBeyondASide(const int32_t* packed) const {
    const Vec2f half_px = Vec2f(across_.size, down_.size) / 2.0F + 1.0F;
    const auto bit = [](M beyond, int value) HWY_ATTR {
      return AsInt(hn::VecFromMask(kF, beyond)) & SplatInt(value);
    };
    I shared = SplatInt(-1);
    for (int corner = 0; corner < 3; ++corner) {
      const auto [x, y, z] = Points(packed, corner).xyz;
      const F w = kOrthographic ? Splat(1) : z;
      shared &= bit(-x > half_px.x * w, 1) | bit(-y > half_px.y * w, 2) |
                bit(x > half_px.x * w, 4) | bit(y > half_px.y * w, 8) |
                bit(w < kNearM, 16);
    }
    return Less(SplatInt(0), shared);
  }

  // Lists triangles in their order, the clipped ones as fans over new corners.
  HWY_NOINLINE void AddWithClipping() {
    const bool is_cut = !material_.clip_planes.empty();
    std::array<int32_t, kMaxListed + kLanes> outlines;
    int count = 0;
    int vertex_count = kMaxMeshletVertices;
    for (int first = 0; first < meshlet_.triangle_count; first += kLanes) {
      const M in_view =
          hn::AndNot(IsBeyondASide(corners_ + first), IsInMeshlet(first));
      if (!Any(in_view)) continue;
      const Outline outline = Outlines(corners_ + first);
      const M unsnapped = Equal(
          hn::Max(outline.a.first, hn::Max(outline.b.first, outline.c.first)),
          SplatInt(kUnsnapped));
      const unsigned clipped = is_cut ? ~0U : Bits(unsnapped);
      for (unsigned left =
               Bits(hn::And(in_view, hn::Or(unsnapped, Shows(outline))));
           left != 0; left &= left - 1) {
        if (count + ClippedPolygon::kCapacity > kMaxListed ||
            vertex_count + ClippedPolygon::kCapacity > kMaxSnapped) {
          Write(outlines.data(), std::exchange(count, 0));
          vertex_count = kMaxMeshletVertices;
        }
        const int lane = std::countr_zero(left);
        const int32_t corners = corners_[first + lane];
        int end = count + 1;
        outlines[count] = corners;
        if ((clipped >> lane & 1) != 0)
          end = count + Clip(corners, vertex_count, &outlines[count]);
        for (; count < end; ++count)
          sources_[count] = corners | (first + lane) << 24;
      }
    }
    Write(outlines.data(), count);
  }

  // Adds snapped corners from `vertex_count` on, and lists the triangles on
  // them that show. Returns how many those are.
  int Clip(int32_t corners, int& vertex_count, int32_t* outlines) {
    const auto point = [&](int i) {
      const float* values = &points_[4 * Corner(corners, i)];
      return Vec3f(values[0], values[1], values[2]);
    };
    const ClippedPolygon polygon =
        ClipTriangle({point(0), point(1), point(2)}, kOrthographic, projection_,
                     material_.clip_planes);
    const int hub = vertex_count;
    vertex_count += polygon.count;
    for (int i = 0; i < polygon.count; i += kLanes) {
      const F3 at{Load(&polygon.corners[0][i]), Load(&polygon.corners[1][i]),
                  Load(&polygon.corners[2][i])};
      const auto [x, y] = Snap(at, kOrthographic ? Splat(1) : 1.0F / at.z);
      hn::StoreInterleaved2(x, y, kI, &snapped_[2 * (hub + i)]);
    }
    int32_t* end = outlines;
    for (int i = 2; i < polygon.count; i += kLanes) {
      const M in_fan = Less(LaneIndex(), SplatInt(polygon.count - i));
      const I last =
          Select(in_fan, LaneIndex(), SplatInt(0)) + SplatInt(hub + i);
      const I fan = SplatInt(hub) | hn::ShiftLeft<8>(last - SplatInt(1)) |
                    hn::ShiftLeft<16>(last);
      Store(fan, end);
      end = Append(fan, hn::And(in_fan, Shows(Outlines(end))), end);
    }
    return static_cast<int>(end - outlines);
  }

  // Makes the first `count` of `sources_` ready, with these snapped corners.
  HWY_NOINLINE HWY_FLATTEN void Write(int32_t* outlines, int count) {
    if (count == 0) return;
    // Spare lanes repeat the last triangle.
    Store(SplatInt(outlines[count - 1]), outlines + count);
    Store(SplatInt(sources_[count - 1]), &sources_[count]);
    const ReadyTriangles out = triangles_ + ready_.count;
    for (int i = 0; i < count; i += kLanes)
      WriteOutlines(Outlines(outlines + i), out + i);
    for (int i = 0; i < count; i += kLanes)
      WriteSurfaces(&sources_[i], out + i);
    ready_.count += count;
  }

  HWY_INLINE void WriteOutlines(const Outline& outline, ReadyTriangles out) {
    const auto [a, b, c] = outline;
    const auto [x0, x1] = across_.Pixels(a.first, b.first, c.first);
    const auto [y0, y1] = down_.Pixels(a.second, b.second, c.second);
    const I lows = x0 | hn::ShiftLeft<16>(y0);
    const I highs = x1 | hn::ShiftLeft<16>(y1);
    Store(AsFloat(lows), out[ReadyTriangles::kLow]);
    Store(AsFloat(highs), out[ReadyTriangles::kHigh]);
    lows_ = MinOfHalves(lows_, lows);
    highs_ = MaxOfHalves(highs_, highs);
    const I winding = material_.double_sided ? outline.Winding() : SplatInt(1);
    const auto write = [&](int column, I first, I second, I third) HWY_ATTR {
      const I swap = (second ^ third) & hn::BroadcastSignBit(winding);
      Store(AsFloat(first), out[column]);
      Store(AsFloat(second ^ swap), out[column + 1]);
      Store(AsFloat(third ^ swap), out[column + 2]);
    };
    write(ReadyTriangles::kX, a.first, b.first, c.first);
    write(ReadyTriangles::kY, a.second, b.second, c.second);
  }

  // With homogeneous corners H, the plane G for which G . H equals a value at
  // each corner gives that value, over w, at any (x, y, 1).
  HWY_INLINE void WriteSurfaces(const int32_t* sources,
                                ReadyTriangles out) const {
    Store(AsFloat(hn::ShiftRight<24>(Load(sources)) + SplatInt(id_)),
          out[ReadyTriangles::kId]);
    Quad a = Points(sources, 0), b = Points(sources, 1), c = Points(sources, 2);
    if constexpr (kOrthographic) a.xyz.z = b.xyz.z = c.xyz.z = Splat(1);
    Store(hn::Min(a.w, hn::Min(b.w, c.w)), out[ReadyTriangles::kLeast]);
    Store(hn::Max(a.w, hn::Max(b.w, c.w)), out[ReadyTriangles::kMost]);
    const F3 ab = b.xyz - a.xyz;
    const F3 ac = c.xyz - a.xyz;
    const F3 normal = Cross(ab, ac);
    const F inverse = 1.0F / Dot(normal, a.xyz);
    const auto write = [&](int column, F3 plane) HWY_ATTR {
      Store(plane.x * inverse, out[column]);
      Store(plane.y * inverse, out[column + 1]);
      Store(plane.z * inverse, out[column + 2]);
    };
    const auto plane = [&](F at_a, F at_b, F at_c) HWY_ATTR {
      return normal * at_a +
             Cross(ac * (at_b - at_a) - ab * (at_c - at_a), a.xyz);
    };
    write(ReadyTriangles::kNearness,
          kOrthographic ? plane(a.w, b.w, c.w) : normal);
    if (!material_.cutout) return;
    const MeshVertex* vertices = &draw_.mesh->vertices[meshlet_.first_vertex];
    const auto texels = [&](int corner) HWY_ATTR {
      const Pair bits = LoadPairs([&](int lane) {
        return &vertices[Corner(sources[lane], corner)].uv.x;
      });
      const F u = AsFloat(bits.first), v = AsFloat(bits.second);
      const F size = Splat(static_cast<float>(1 << ready_.mask.size_log2));
      const std::optional<UvTransform>& moved = material_.uv_transform;
      if (!moved) return std::array{u * size, v * size};
      return std::array{
          (u * moved->per_u.x + v * moved->per_v.x + moved->offset.x) * size,
          (u * moved->per_u.y + v * moved->per_v.y + moved->offset.y) * size};
    };
    const std::array<F, 2> uv[] = {texels(0), texels(1), texels(2)};
    write(ReadyTriangles::kU, plane(uv[0][0], uv[1][0], uv[2][0]));
    write(ReadyTriangles::kV, plane(uv[0][1], uv[1][1], uv[2][1]));
  }

  static constexpr int kMaxListed = 2 * kMaxMeshletTriangles;
  static constexpr int kMaxSnapped = 256;  // A corner is a byte.

  const Projection& projection_;
  const Axis across_, down_;
  const Draw& draw_;
  const Meshlet& meshlet_;
  const Material& material_;
  const int32_t* corners_;
  ReadyTriangles triangles_;
  ReadyMeshlet& ready_;
  int32_t id_ = 0;
  // PackedRects around what has been written.
  I lows_ = SplatInt(kNoLow);
  I highs_ = SplatInt(0);

  // Each vertex's x, y, z and nearness.
  alignas(64) std::array<float, 4 * kMaxMeshletVertices> points_;
  alignas(64) std::array<int32_t, 2 * kMaxSnapped> snapped_;  // x, y.
  // The triangles to write, as Sources has them.
  std::array<int32_t, kMaxListed + kLanes> sources_;
};

}  // namespace

void SetUpMeshlet(const RasterJob& job, const Draw& draw,
                  const Meshlet& meshlet, const Material& material, int32_t id,
                  ReadyTriangles triangles, ReadyMeshlet& ready) {
  if (job.view.orthographic) {
    MeshletSetup<true>(job, draw, meshlet, material, triangles, ready).Run(id);
  } else {
    MeshletSetup<false>(job, draw, meshlet, material, triangles, ready).Run(id);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(SetUpMeshlet);
void SetUpMeshlet(const RasterJob& job, const Draw& draw,
                  const Meshlet& meshlet, const Material& material, int32_t id,
                  ReadyTriangles triangles, ReadyMeshlet& ready) {
  HWY_DYNAMIC_DISPATCH(SetUpMeshlet)
  (job, draw, meshlet, material, id, triangles, ready);
}

}  // namespace roadlens::render
#endif

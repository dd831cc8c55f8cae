#include "render/shade/shade_tile.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "render/image/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/shade/shade_tile.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/shade/shader-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

constexpr int kTilePixels = kShadeTileWidth * kShadeTileHeight;

HWY_INLINE F3 LoadRgb(const RgbPlanes& planes, ptrdiff_t at) {
  return {Load(planes.r.Row(0) + at), Load(planes.g.Row(0) + at),
          Load(planes.b.Row(0) + at)};
}
HWY_INLINE void StoreRgb(F3 color, RgbPlanes& planes, int x, int y) {
  Store(color.x, &planes.r.At(x, y));
  Store(color.y, &planes.g.At(x, y));
  Store(color.z, &planes.b.At(x, y));
}

// The optical rays through a tile's pixel centres.
class TileRays {
 public:
  TileRays(const Visibility& visibility, const Rect& tile)
      : to_world_(glm::transpose(WorldToOptical(visibility.pose()))) {
    for (int y = 0; y < tile.height(); ++y) {
      const int at = y * kShadeTileWidth;
      visibility.lens().UnprojectRow(
          tile.x0, tile.y0 + y, tile.width(),
          {&axes_[0][at], &axes_[1][at], &axes_[2][at]});
    }
  }

  // Pixels are numbered y x kShadeTileWidth + x within the tile.
  HWY_INLINE F3 Row(int pixel) const {
    return {Load(&axes_[0][pixel]), Load(&axes_[1][pixel]),
            Load(&axes_[2][pixel])};
  }
  HWY_INLINE F3 At(I pixel) const {
    return {Gather(axes_[0].data(), pixel), Gather(axes_[1].data(), pixel),
            Gather(axes_[2].data(), pixel)};
  }
  HWY_INLINE F3 ToWorld(F3 optical) const { return to_world_ * optical; }

 private:
  Mat3f to_world_;
  alignas(64) std::array<std::array<float, kTilePixels>, 3> axes_;
};

// From every fourth row; the margin covers the rest, and samples off centre.
TileCone ConeAround(const Visibility& visibility, const Rect& tile,
                    const TileRays& rays) {
  const F3 middle =
      rays.At(SplatInt(tile.height() / 2 * kShadeTileWidth + tile.width() / 2));
  F cosine = Splat(1);
  for (int y = 0; y < tile.height(); y += 4) {
    for (int x = 0; x < tile.width(); x += kLanes)
      cosine = hn::Min(cosine, Dot(rays.Row(y * kShadeTileWidth + x), middle));
  }
  const double half_angle_rad =
      std::acos(std::max(Least(cosine) - 1e-6F, -1.0F)) +
      6 / visibility.lens().focal_px();
  const F3 axis = rays.ToWorld(middle);
  return {{hn::GetLane(axis.x), hn::GetLane(axis.y), hn::GetLane(axis.z)},
          static_cast<float>(std::cos(std::min(half_angle_rad, kPi)))};
}

// The box around the surfaces that a tile shows, from the eye.
Boundsf BoxAround(const Visibility& visibility, const Rect& tile,
                  const TileRays& rays) {
  F3 low = Splat(Vec3f(kFarM * 100));
  F3 negated_high = low;
  for (int y = 0; y < tile.height(); ++y) {
    for (int x = 0; x < tile.width(); x += kLanes) {
      const M surface =
          Less(SplatInt(kOutsideLensId),
               Load(&visibility.ids().At(tile.x0 + x, tile.y0 + y)));
      const F3 optical = rays.Row(y * kShadeTileWidth + x);
      const F nearness =
          Load(&visibility.nearness().At(tile.x0 + x, tile.y0 + y));
      const F3 point_m =
          rays.ToWorld(optical) *
          (1.0F / (visibility.is_pinhole() ? nearness * optical.z : nearness));
      const auto lower = [surface](F3 held, F3 value) HWY_ATTR {
        return Select(surface,
                      F3{hn::Min(held.x, value.x), hn::Min(held.y, value.y),
                         hn::Min(held.z, value.z)},
                      held);
      };
      low = lower(low, point_m);
      negated_high = lower(negated_high, point_m * -1.0F);
    }
  }
  return {Vec3f(Least(low.x), Least(low.y), Least(low.z)) - 0.5F,
          0.5F - Vec3f(Least(negated_high.x), Least(negated_high.y),
                       Least(negated_high.z))};
}

TileLights CullLights(const ShadeInputs& in, const Rect& tile,
                      const TileRays& rays) {
  const TileCone cone = ConeAround(in.visibility, tile, rays);
  TileLights lights{.undersides = CullUndersides(in.undersides, cone)};
  if (in.has_lamps) {
    lights.spots = CullLamps(in.environment, in.visibility.pose().position_m,
                             cone, BoxAround(in.visibility, tile, rays));
  }
  return lights;
}

// Averages each pixel's samples. Weights fall with brightness, or one sample of
// a lamp would outweigh all the rest and its edge would stay jagged.
class Resolver {
 public:
  Resolver(const ShadeInputs& in, const Rect& tile, const RgbPlanes& centers)
      : in_(in),
        tile_(tile),
        centers_(centers),
        stride_(centers.r.stride()),
        knee_nits_(4 * in.environment.typical_nits) {}

  void Resolve(RgbPlanes& out) {
    for (int y = 0; y < tile_.height(); ++y) {
      for (int sample = 0; sample < kMaxSamples; ++sample)
        PrefetchRow(in_.visibility.ids(sample), tile_, tile_.y0 + y + 2);
      for (const Plane<float>* plane : {&centers_.r, &centers_.g, &centers_.b})
        PrefetchRow(*plane, tile_, tile_.y0 + y + 2);
      for (const Plane<float>* plane : {&out.r, &out.g, &out.b})
        PrefetchRow(*plane, tile_, tile_.y0 + y);
      for (int x = 0; x < PaddedWidth(tile_.width()); x += kLanes) Borrow(x, y);
    }
    if (pending_count_ > 0) ShadePending();
    for (int y = 0; y < tile_.height(); ++y) {
      for (int x = 0; x < PaddedWidth(tile_.width()); x += kLanes) {
        const int pixel = y * kShadeTileWidth + x;
        const F3 sum{Load(&sums_[0][pixel]), Load(&sums_[1][pixel]),
                     Load(&sums_[2][pixel])};
        StoreRgb(sum * (1.0F / Load(&sums_[3][pixel])), out, tile_.x0 + x,
                 tile_.y0 + y);
      }
    }
  }

 private:
  HWY_INLINE F Weight(F3 nits) const {
    return 1.0F / (Dot(nits, kLuminanceWeights) + knee_nits_);
  }

  // Sums the samples that a centre can stand for, and queues the others.
  HWY_INLINE void Borrow(int tile_x, int tile_y) {
    const int x = tile_.x0 + tile_x;
    const int y = tile_.y0 + tile_y;
    const ptrdiff_t at = y * stride_ + x;
    const int32_t* center_ids = in_.visibility.ids().Row(0);
    const I center = Load(center_ids + at);
    const I column = LaneIndex() + SplatInt(x);
    const int pixel = tile_y * kShadeTileWidth + tile_x;
    const auto surface_of = [&](I id) HWY_ATTR {
      return Gather(in_.visibility.slots().column(SlotTable::kSurface),
                    hn::ShiftRight<kTriangleBits>(id));
    };

    F own_count = Splat(1);
    F3 sum = Splat(Vec3f(0));
    F weights = Splat(0);
    for (int sample = 1; sample < kMaxSamples; ++sample) {
      const I id = Load(in_.visibility.ids(sample).Row(0) + at);
      // The sky has no detail for more samples to find.
      const M same = Equal(id, center);
      const M own = in_.quality == Quality::kHigh
                        ? hn::And(same, Less(id, SplatInt(kOutsideLensId + 1)))
                        : same;
      own_count = own_count + hn::IfThenElseZero(own, Splat(1));
      M open = hn::AndNot(own, Less(column, SplatInt(tile_.x1)));
      if (in_.quality != Quality::kHigh && Any(open)) {
        const int step_x = kSampleOffsets[sample][0] > 0 ? 1 : -1;
        const int step_y = kSampleOffsets[sample][1] > 0 ? 1 : -1;
        // At the image's border a pixel is its own neighbour.
        const ptrdiff_t vertical =
            std::clamp(y + step_y, 0, centers_.r.height() - 1) * stride_ + x;
        const ptrdiff_t beside = std::max<ptrdiff_t>(at + step_x, 0);
        const M has_beside =
            step_x < 0 ? Less(SplatInt(at == 0 ? kLanes : 0), column)
                       : Less(column, SplatInt(centers_.r.width() - 1));
        const I beside_id =
            Select(has_beside, Load(center_ids + beside), center);
        const I vertical_id = Load(center_ids + vertical);
        M from_vertical = hn::And(open, Equal(id, vertical_id));
        M from_beside =
            hn::AndNot(from_vertical, hn::And(open, Equal(id, beside_id)));
        open = hn::AndNot(hn::Or(from_vertical, from_beside), open);
        if (Any(open)) {
          const I surface = surface_of(id);
          const auto claim = [&](I other) HWY_ATTR {
            const M lanes = hn::And(open, Equal(surface, surface_of(other)));
            open = hn::AndNot(lanes, open);
            return lanes;
          };
          own_count = own_count + hn::IfThenElseZero(claim(center), Splat(1));
          if (Any(open)) {
            from_vertical = hn::Or(from_vertical, claim(vertical_id));
            from_beside = hn::Or(from_beside, claim(beside_id));
          }
        }
        const F3 lent = Select(from_beside, LoadRgb(centers_, beside),
                               LoadRgb(centers_, vertical));
        const F weight = hn::IfThenElseZero(hn::Or(from_vertical, from_beside),
                                            Weight(lent));
        sum = sum + lent * weight;
        weights = weights + weight;
      }
      if (Any(open)) {
        Append(id, open, &pending_ids_[pending_count_]);
        pending_count_ =
            Append(LaneIndex() + SplatInt(pixel + sample * kTilePixels), open,
                   &pending_places_[pending_count_]) -
            pending_places_.data();
      }
    }
    const F3 nits = LoadRgb(centers_, at);
    const F weight = Weight(nits) * own_count;
    sum = sum + nits * weight;
    Store(sum.x, &sums_[0][pixel]);
    Store(sum.y, &sums_[1][pixel]);
    Store(sum.z, &sums_[2][pixel]);
    Store(weights + weight, &sums_[3][pixel]);
  }

  HWY_INLINE void Prepare(size_t first, const TileRays& rays,
                          Samples& samples) const {
    const I place = Load(&pending_places_[first]);
    const I pixel = place & SplatInt(kTilePixels - 1);
    const I sample =
        hn::ShiftRight<std::countr_zero(unsigned{kTilePixels})>(place);
    F3 optical = rays.At(pixel);
    const F step =
        optical.z * static_cast<float>(1 / in_.visibility.lens().focal_px());
    optical.x = optical.x + Gather(kOffsetsPx[0].data(), sample) * step;
    optical.y = optical.y + Gather(kOffsetsPx[1].data(), sample) * step;
    samples.id = Load(&pending_ids_[first]);
    samples.ray = rays.ToWorld(Normalize(optical));
    const I at =
        hn::ShiftRight<std::countr_zero(unsigned{kShadeTileWidth})>(pixel) *
            SplatInt(static_cast<int>(stride_)) +
        (pixel & SplatInt(kShadeTileWidth - 1));
    const auto share = [&](const Plane<float>& plane) HWY_ATTR {
      return plane.empty() ? Splat(1)
                           : Gather(&plane.At(tile_.x0, tile_.y0), at);
    };
    samples.sky_share = share(in_.sky_share);
    samples.shaft_share = share(in_.shaft_share);
  }

  void ShadePending();

  const ShadeInputs& in_;
  Rect tile_;
  const RgbPlanes& centers_;
  ptrdiff_t stride_;
  float knee_nits_;
  // Red, green, blue and weight.
  alignas(64) std::array<std::array<float, kTilePixels>, 4> sums_;
  // A place is sample x kTilePixels + pixel.
  size_t pending_count_ = 0;
  std::array<int32_t, (kMaxSamples - 1) * kTilePixels + kLanes> pending_ids_,
      pending_places_;
};

void Resolver::ShadePending() {
  const TileRays rays(in_.visibility, tile_);
  Shader shader(in_.visibility, in_.environment, in_.quality,
                CullLights(in_, tile_, rays));
  Store(SplatInt(kSkyId), &pending_ids_[pending_count_]);
  Store(SplatInt(0), &pending_places_[pending_count_]);
  std::array<Samples, kBatchVectors> batch{};
  for (size_t first = 0; first < pending_count_;
       first += size_t{kBatchVectors} * kLanes) {
    const size_t count =
        std::min(pending_count_ - first, size_t{kBatchVectors} * kLanes);
    const std::span used(batch.data(), (count + kLanes - 1) / kLanes);
    for (size_t i = 0; i < used.size(); ++i)
      Prepare(first + i * kLanes, rays, used[i]);
    shader.Shade(used);
    for (size_t i = 0; i < used.size(); ++i) {
      const F weight = Weight(used[i].nits);
      std::array<std::array<float, kLanes>, 4> terms;
      Store(used[i].nits.x * weight, terms[0].data());
      Store(used[i].nits.y * weight, terms[1].data());
      Store(used[i].nits.z * weight, terms[2].data());
      Store(weight, terms[3].data());
      for (size_t lane = 0; lane < std::min<size_t>(kLanes, count - i * kLanes);
           ++lane) {
        const int pixel =
            pending_places_[first + i * kLanes + lane] % kTilePixels;
        for (int channel = 0; channel < 4; ++channel)
          sums_[channel][pixel] += terms[channel][lane];
      }
    }
  }
}

}  // namespace

void ShadeCenters(const ShadeInputs& in, const Rect& tile, ShadedImage& out,
                  Mirrors& mirrors) {
  const TileRays rays(in.visibility, tile);
  Shader shader(in.visibility, in.environment, in.quality,
                CullLights(in, tile, rays));
  std::array<Samples, kBatchVectors> batch{};
  const int width = PaddedWidth(tile.width());
  for (int y = tile.y0; y < tile.y1; ++y) {
    PrefetchRow(in.visibility.ids(), tile, y + 1);
    PrefetchRow(in.sky_share, tile, y + 1);
    for (const Plane<float>* plane :
         {&out.luminance_nits.r, &out.luminance_nits.g, &out.luminance_nits.b,
          &out.range_m}) {
      PrefetchRow(*plane, tile, y);
    }
    for (int first = 0; first < width; first += kBatchVectors * kLanes) {
      const std::span used(batch.data(),
                           std::min(kBatchVectors, (width - first) / kLanes));
      int x = tile.x0 + first;
      for (Samples& samples : used) {
        const auto share = [&](const Plane<float>& plane) HWY_ATTR {
          return plane.empty() ? Splat(1) : Load(&plane.At(x, y));
        };
        samples.id = Load(&in.visibility.ids().At(x, y));
        samples.ray = rays.ToWorld(
            rays.Row((y - tile.y0) * kShadeTileWidth + x - tile.x0));
        samples.sky_share = share(in.sky_share);
        samples.shaft_share = share(in.shaft_share);
        x += kLanes;
      }
      shader.Shade(used);
      x = tile.x0 + first;
      for (const Samples& samples : used) {
        StoreRgb(samples.nits, out.luminance_nits, x, y);
        Store(samples.range_m, &out.range_m.At(x, y));
        if (!mirrors.weight.empty()) {
          Store(samples.mirror, &mirrors.weight.At(x, y));
          Store(samples.roughness, &mirrors.roughness.At(x, y));
        }
        x += kLanes;
      }
    }
  }
}

void ResolveSamples(const ShadeInputs& in, const Rect& tile,
                    const RgbPlanes& centers, RgbPlanes& out) {
  Resolver(in, tile, centers).Resolve(out);
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(ShadeCenters);
HWY_EXPORT(ResolveSamples);

void ShadeCenters(const ShadeInputs& in, const Rect& tile, ShadedImage& out,
                  Mirrors& mirrors) {
  HWY_DYNAMIC_DISPATCH(ShadeCenters)(in, tile, out, mirrors);
}

void ResolveSamples(const ShadeInputs& in, const Rect& tile,
                    const RgbPlanes& centers, RgbPlanes& out) {
  HWY_DYNAMIC_DISPATCH(ResolveSamples)(in, tile, centers, out);
}

}  // namespace roadlens::render
#endif

#include "render/shade/shadows.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/cancel.h"
#include "render/raster/rasterizer.h"
#include "render/raster/tile_io.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/shade/shadows.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Updates the ranges of the blocks that `touched` texels count toward.
void FindRanges(const Rect& touched, ShadowPage& page) {
  const auto block_of = [](int texel) {
    return std::clamp(texel, 0, kShadowPageTexels - 1) / kShadowBlockTexels;
  };
  for (int y = block_of(touched.y0 - 1); y <= block_of(touched.y1); ++y) {
    const int first_row = std::max(y * kShadowBlockTexels - 1, 0);
    const int last_row =
        std::min((y + 1) * kShadowBlockTexels, kShadowPageTexels - 1);
    for (int x = block_of(touched.x0 - 1); x <= block_of(touched.x1); ++x) {
      const int left = std::max(x * kShadowBlockTexels - 1, 0);
      const int right =
          std::min((x + 1) * kShadowBlockTexels + 1, kShadowPageTexels) -
          kLanes;
      F least = Splat(-kNothingNear);
      F most = Splat(kNothingNear);
      for (int column = left; column < right + kLanes; column += kLanes) {
        for (int row = first_row; row <= last_row; ++row) {
          const F texels =
              Load(&page.nearness_m.At(std::min(column, right), row));
          least = hn::Min(least, texels);
          most = hn::Max(most, texels);
        }
      }
      page.ranges_m.At(2 * x, y) = Least(least);
      page.ranges_m.At(2 * x + 1, y) = Most(most);
    }
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {
namespace {

HWY_EXPORT(FindRanges);

// Of 64 KiB each; a camera reads about 150.
constexpr size_t kMaxPages = 1536;

}  // namespace

std::shared_ptr<ShadowPage> ShadowCache::Find(const Vec3& toward_sun,
                                              uint64_t stamp,
                                              const ShadowPageKey& key) {
  const Key full_key(key, toward_sun.x, toward_sun.y, toward_sun.z, stamp);
  const std::lock_guard lock(mutex_);
  if (const auto found = places_.find(full_key); found != places_.end()) {
    pages_.splice(pages_.begin(), pages_, found->second);
    return pages_.front().second;
  }
  if (pages_.size() == kMaxPages) {
    places_.erase(pages_.back().first);
    pages_.pop_back();
  }
  pages_.emplace_front(full_key, std::make_shared<ShadowPage>());
  places_.emplace(full_key, pages_.begin());
  return pages_.front().second;
}

Shadows::Shadows(const Scene& town, ShadowCache& cache, const Scene& actors,
                 const Vec3& toward_sun)
    : town_(town),
      cache_(cache),
      actors_(actors),
      toward_sun_(toward_sun),
      origin_m_(town.bounds_m().empty() ? Vec3(0) : town.bounds_m().center()) {
  const double azimuth_rad = std::atan2(toward_sun.y, toward_sun.x);
  const Vec3 across(-std::sin(azimuth_rad), std::cos(azimuth_rad), 0);
  to_light_ =
      glm::transpose(Mat3(across, glm::cross(toward_sun, across), toward_sun));
}

void Shadows::DrawPage(const Scene& scene, const ShadowPageKey& key,
                       const ShadowPage& under, ShadowPage& page) const {
  const double texels_per_m = std::ldexp(1.0 / kFinestShadowTexelM, -key.level);
  const Vec3 middle_m =
      Vec3(key.x + 0.5, key.y + 0.5, 0) * (kShadowPageStep / texels_per_m);
  constexpr double kHalf = kShadowPageTexels / 2.0;
  const View view{.world_to_view = Mat3(1, 0, 0, 0, 1, 0, 0, 0, -1) * to_light_,
                  .eye_m = origin_m_ + middle_m * to_light_,
                  .pinhole = {kShadowPageTexels, kShadowPageTexels,
                              texels_per_m, texels_per_m, kHalf, kHalf},
                  .orthographic = true,
                  .detail_px = texels_per_m};
  const Scene* const scenes[] = {&scene};
  const DrawList list = CollectDraws(scenes, view);
  const auto casts = [&](const MaterialPtr& material) {
    return scene.Resolve(*material).casts_shadow;
  };
  std::vector<int32_t> casters;
  Rect touched{kShadowPageTexels, kShadowPageTexels, 0, 0};
  for (size_t i = 0; i < list.draws.size(); ++i) {
    if (std::ranges::any_of(list.draws[i].mesh->materials, casts)) {
      casters.push_back(static_cast<int32_t>(i));
      touched = Union(touched, list.draws[i].pixels());
    }
  }
  if (casters.empty()) return;

  const auto start_from = [](const Plane<float>& from, int width, int height) {
    Plane<float> plane(width, height);
    if (from.empty()) {
      std::fill_n(plane.Row(0), width * height, kNothingNear);
    } else {
      std::copy_n(from.Row(0), width * height, plane.Row(0));
    }
    return plane;
  };
  page.nearness_m =
      start_from(under.nearness_m, kShadowPageTexels, kShadowPageTexels);
  Tile tile(kShadowPageTexels, kShadowPageTexels, 1);
  const Rect whole_blocks{touched.x0 & -kRowAlignment,
                          touched.y0 & -kBlockHeight, touched.x1,
                          (touched.y1 + kBlockHeight - 1) & -kBlockHeight};
  tile.MoveTo(whole_blocks);
  ReadNearness(page.nearness_m, tile);
  RasterCache cache(list.draws);
  RasterizeTile({view, list.draws}, casters, {tile, nullptr, touched}, cache);
  WriteNearness(tile, page.nearness_m);
  page.ranges_m =
      start_from(under.ranges_m, 2 * kShadowPageBlocks, kShadowPageBlocks);
  HWY_DYNAMIC_DISPATCH(FindRanges)(touched, page);
}

const ShadowPage* Shadows::Page(const ShadowPageKey& key) const {
  Entry* entry;
  {
    const std::lock_guard lock(mutex_);
    entry = &entries_[key];
  }
  std::call_once(entry->with_actors.drawn, [&] {
    const Uninterrupted whole;
    entry->town = cache_.Find(toward_sun_, town_.shadow_stamp(), key);
    std::call_once(entry->town->drawn,
                   [&] { DrawPage(town_, key, {}, *entry->town); });
    DrawPage(actors_, key, *entry->town, entry->with_actors);
  });
  for (const ShadowPage* page : {&entry->with_actors, entry->town.get()}) {
    if (!page->nearness_m.empty()) return page;
  }
  return nullptr;
}

}  // namespace roadlens::render
#endif

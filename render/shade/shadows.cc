#include "render/shade/shadows.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "render/raster/rasterizer.h"

namespace roadlens::render {
namespace {

// Twice this many pages of 64 KiB are kept at most; a camera reads about 150.
constexpr size_t kPagesPerGeneration = 768;

}  // namespace

std::shared_ptr<ShadowPage> ShadowCache::Find(const Vec3& toward_sun,
                                              const ShadowPageKey& key) {
  const Pages::key_type full_key(key, toward_sun.x, toward_sun.y, toward_sun.z);
  const std::lock_guard lock(mutex_);
  if (recent_.size() >= kPagesPerGeneration)
    older_ = std::exchange(recent_, {});
  std::shared_ptr<ShadowPage>& page = recent_[full_key];
  if (page == nullptr) {
    auto old = older_.extract(full_key);
    page =
        old.empty() ? std::make_shared<ShadowPage>() : std::move(old.mapped());
  }
  return page;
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
                       const Plane<float>& under, Plane<float>& page) const {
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
  std::vector<int32_t> casters;
  for (size_t i = 0; i < list.draws.size(); ++i) {
    if (std::ranges::any_of(list.draws[i].mesh->materials,
                            &Material::casts_shadow)) {
      casters.push_back(static_cast<int32_t>(i));
    }
  }
  if (casters.empty()) return;

  SamplePlanes planes{.nearness = {kShadowPageTexels, kShadowPageTexels}};
  constexpr int kTexels = kShadowPageTexels * kShadowPageTexels;
  if (under.empty()) {
    std::fill_n(planes.nearness.Row(0), kTexels, kNothingNear);
  } else {
    std::copy_n(under.Row(0), kTexels, planes.nearness.Row(0));
  }
  RasterizeTile({view, list.draws, {&planes, 1}},
                {0, 0, kShadowPageTexels, kShadowPageTexels}, casters);
  page = std::move(planes.nearness);
}

const float* Shadows::Page(const ShadowPageKey& key) const {
  Entry* entry;
  {
    const std::lock_guard lock(mutex_);
    entry = &entries_[key];
  }
  std::call_once(entry->with_actors.drawn, [&] {
    entry->town = cache_.Find(toward_sun_, key);
    std::call_once(entry->town->drawn,
                   [&] { DrawPage(town_, key, {}, entry->town->nearness_m); });
    DrawPage(actors_, key, entry->town->nearness_m,
             entry->with_actors.nearness_m);
  });
  for (const ShadowPage* page : {&entry->with_actors, entry->town.get()}) {
    if (!page->nearness_m.empty()) return page->nearness_m.Row(0);
  }
  return nullptr;
}

}  // namespace roadlens::render

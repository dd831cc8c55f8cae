#ifndef ROADLENS_RENDER_SHADE_SHADOWS_H_
#define ROADLENS_RENDER_SHADE_SHADOWS_H_

// Sun shadow maps as square pages on grids that are fixed in the world, one
// grid for each doubling of the texel size. A page's contents depend only on
// the scene, the sun and its place, so pages are drawn when first read and
// kept, and shadows never swim.

#include <compare>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>

#include "core/vector.h"
#include "render/image/plane.h"
#include "render/raster/draw_list.h"
#include "render/scene/scene.h"

namespace roadlens::render {

inline constexpr int kShadowPageTexels = 128;
// Each page repeats this much of its neighbours, so a filter stays in one page.
inline constexpr int kShadowPageBorder = 2;
inline constexpr int kShadowPageStep =
    kShadowPageTexels - 2 * kShadowPageBorder;
inline constexpr float kFinestShadowTexelM = 0.02F;
inline constexpr int kShadowLevels = 10;

struct ShadowPageKey {
  int level, x, y;

  auto operator<=>(const ShadowPageKey&) const = default;
};

inline constexpr int kShadowBlockTexels = 8;
inline constexpr int kShadowPageBlocks = kShadowPageTexels / kShadowBlockTexels;

struct ShadowPage {
  std::once_flag drawn;
  // How near to the sun the first caster is at each texel. Empty if none is.
  // Texel (i, j) is centred at kShadowPageStep x (key.x, key.y) + (i, j) -
  // kShadowPageBorder + 0.5, in texels of its level.
  Plane<float> nearness_m;
  // The least and the most of that over each block and a texel around it, row
  // by row. They settle most points, and stay in cache where the texels do not.
  Plane<float> ranges_m;
};

// A town's own pages, for the suns most recently used. Thread-safe.
class ShadowCache {
 public:
  // The page may not have been drawn yet. Worlds share it only if their
  // towns have the same Scene::shadow_stamp.
  std::shared_ptr<ShadowPage> Find(const Vec3& toward_sun, uint64_t stamp,
                                   const ShadowPageKey& key);

 private:
  using Key = std::tuple<ShadowPageKey, double, double, double, uint64_t>;
  using Pages = std::list<std::pair<Key, std::shared_ptr<ShadowPage>>>;

  std::mutex mutex_;
  Pages pages_;  // The most recently used first.
  std::map<Key, Pages::iterator> places_;
};

// The shadows of one tick: the town's pages with the actors drawn over them.
// Thread-safe. The arguments must outlive it.
class Shadows {
 public:
  Shadows(const Scene& town, ShadowCache& cache, const Scene& actors,
          const Vec3& toward_sun);

  // Light space is to_light() x (point - origin_m()): across the page grid in x
  // and y, and toward the sun in z.
  const Mat3& to_light() const { return to_light_; }
  const Vec3& origin_m() const { return origin_m_; }

  // Null if nothing casts a shadow there.
  const ShadowPage* Page(const ShadowPageKey& key) const;

 private:
  struct Entry {
    std::shared_ptr<ShadowPage> town;
    ShadowPage with_actors;
  };

  // Draws `scene` over `under` into `page`, which stays empty if it adds
  // nothing.
  void DrawPage(const Scene& scene, const ShadowPageKey& key,
                const ShadowPage& under, ShadowPage& page) const;

  const Scene& town_;
  ShadowCache& cache_;
  const Scene& actors_;
  Vec3 toward_sun_;
  Mat3 to_light_;
  Vec3 origin_m_;
  mutable std::mutex mutex_;
  mutable std::map<ShadowPageKey, Entry> entries_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_SHADOWS_H_

#include "render/lens/faces.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/parallel.h"
#include "render/lens/make_patch.h"

namespace roadlens::render {

namespace {

constexpr int kRowsPerTask = 16;
constexpr int kCubeFaces = 7;

// Front, back, right, left, down, up, and back again: a fisheye sees only its
// corners, so its upper and lower halves are apart. Each keeps an image axis,
// so that faces fit the image's rectangle closely.
Mat3 CubeRotation(int face) {
  const Vec3 x(1, 0, 0), y(0, 1, 0), z(0, 0, 1);
  const std::array<Mat3, kCubeFaces> axes = {
      Mat3(x, y, z),  Mat3(-x, y, -z), Mat3(-z, y, x), Mat3(z, y, -x),
      Mat3(x, -z, y), Mat3(x, z, -y),  Mat3(-x, y, -z)};
  return glm::transpose(axes[face]);
}

struct FacePoint {
  int face;
  Vec2 point;  // On the face's plane z = 1.
};

FacePoint Locate(const Vec3& ray, bool cube) {
  const Vec3 size = glm::abs(ray);
  if (!cube || size.z >= std::max(size.x, size.y)) {
    return {ray.z > 0 ? 0 : ray.y > 0 ? 1 : 6, {ray.x / ray.z, ray.y / size.z}};
  }
  if (size.x >= size.y)
    return {ray.x > 0 ? 2 : 3, {-ray.z / ray.x, ray.y / size.x}};
  return {ray.y > 0 ? 4 : 5, {ray.x / size.y, -ray.z / ray.y}};
}

Vec3 RayAt(const LensTables& tables, int x, int y) {
  return {tables.ray_x.At(x, y), tables.ray_y.At(x, y), tables.ray_z.At(x, y)};
}

// Also marks in `sources` the pixels that have no ray, and zeroes the rest.
void FillRays(const LensMap& map, LensTables& tables) {
  ParallelRuns(tables.sources.height(), kRowsPerTask, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < tables.sources.stride(); ++x) {
        const std::optional<Vec3> ray = x < tables.sources.width()
                                            ? map.Unproject({x + 0.5, y + 0.5})
                                            : std::nullopt;
        const Vec3f stored = ray.value_or(Vec3(0, 0, 1));
        tables.ray_x.At(x, y) = stored.x;
        tables.ray_y.At(x, y) = stored.y;
        tables.ray_z.At(x, y) = stored.z;
        tables.sources.At(x, y) = ray ? 0 : Lens::kNoSource;
      }
    }
  });
}

// The part of a face that the lens sees.
struct Window {
  Vec2 low{1e30}, high{-1e30};
  double served_px = 0;  // Output pixels.

  void Add(const Vec2& from, const Vec2& to, double pixels) {
    low = glm::min(low, from);
    high = glm::max(high, to);
    served_px += pixels;
  }
};
using Windows = std::array<Window, kCubeFaces>;

Windows FindWindows(const LensTables& tables, bool cube) {
  const Plane<int32_t>& sources = tables.sources;
  std::vector<Windows> parts(sources.height() / kRowsPerTask + 1);
  ParallelRuns(sources.height(), kRowsPerTask, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < sources.width(); ++x) {
        if (sources.At(x, y) == Lens::kNoSource) continue;
        const auto [face, point] = Locate(RayAt(tables, x, y), cube);
        parts[begin / kRowsPerTask][face].Add(point, point, 1);
      }
    }
  });
  Windows windows;
  for (const Windows& part : parts) {
    for (int i = 0; i < kCubeFaces; ++i)
      windows[i].Add(part[i].low, part[i].high, part[i].served_px);
  }
  return windows;
}

// Whether every ray is ahead, and within 72 degrees of the axis each way.
// Beyond that, the near plane would cut off what is no longer very near.
bool FitsOnePlane(const Windows& windows) {
  constexpr double kMaxTangent = 3;
  const Vec2 reach = glm::max(-windows[0].low, windows[0].high);
  return std::max(reach.x, reach.y) <= kMaxTangent &&
         std::all_of(
             windows.begin() + 1, windows.end(),
             [](const Window& window) { return window.served_px == 0; });
}

// A face's pixels only set how finely corners are snapped and triangles sorted,
// so they are about as big as the image's.
Pinhole FitPinhole(const Window& window, double image_focal_px) {
  constexpr double kMarginPx = 2;
  const Vec2 span = glm::max(window.high - window.low, 1 / image_focal_px);
  const double focal_px = std::min(
      std::max(image_focal_px, std::sqrt(window.served_px / (span.x * span.y))),
      (kMaxImageSide - 2 * kMarginPx) / std::max(span.x, span.y));
  const glm::ivec2 size(glm::floor(span * focal_px) + 2 * kMarginPx);
  const Vec2 center_px =
      (Vec2(size) - (window.low + window.high) * focal_px) / 2.0;
  return {size.x, size.y, focal_px, focal_px, center_px.x, center_px.y};
}

// Also sets the tile's sources. `numbers` gives each side of the cube its index
// in `faces`.
std::vector<LensPatch> MakePatches(const Rect& tile, bool cube,
                                   const std::array<int, kCubeFaces>& numbers,
                                   LensTables& tables) {
  std::vector<LensPatch> patches;
  for (int y = tile.y0; y < tile.y1; ++y) {
    for (int x = tile.x0; x < tile.x1; ++x) {
      if (tables.sources.At(x, y) == Lens::kNoSource) continue;
      const auto [side, point] = Locate(RayAt(tables, x, y), cube);
      const int face = tables.sources.At(x, y) = numbers[side];
      auto patch = std::ranges::find(patches, face, &LensPatch::face);
      if (patch == patches.end()) {
        patches.emplace_back().face = face;
        patch = patches.end() - 1;
      }
      const Pinhole& pinhole = tables.faces[face].pinhole;
      const Vec2f point_px(pinhole.ToPixel(point) -
                           Vec2(pinhole.width, pinhole.height) / 2.0);
      const auto [block, at] = PatchPlace(x - tile.x0, y - tile.y0);
      LensPatch::Rays& rays = patch->rays[block];
      rays.x_px[at] = point_px.x;
      rays.y_px[at] = point_px.y;
      rays.cosine[at] = static_cast<float>(1 / glm::length(Vec3(point, 1)));
    }
  }
  for (LensPatch& patch : patches)
    BoundPatch(tables.faces[patch.face].pinhole, patch);
  patches.shrink_to_fit();
  return patches;
}

}  // namespace

size_t LensTables::Bytes() const {
  size_t total = 4 * sizeof(int32_t) * sources.stride() * sources.height();
  for (const auto& tile : patches) total += sizeof(LensPatch) * tile.size();
  return total;
}

LensTables MakeLensTables(const LensMap& map) {
  const int width = map.calibration().frame.width;
  const int height = map.calibration().frame.height;
  LensTables tables{.ray_x = {width, height},
                    .ray_y = {width, height},
                    .ray_z = {width, height},
                    .sources = {width, height}};
  FillRays(map, tables);

  Windows windows = FindWindows(tables, /*cube=*/false);
  const bool cube = !FitsOnePlane(windows);
  if (cube) windows = FindWindows(tables, cube);
  const Pinhole& frame = map.calibration().frame;
  std::array<int, kCubeFaces> numbers{};
  for (int side = 0; side < kCubeFaces; ++side) {
    if (windows[side].served_px == 0) continue;
    numbers[side] = static_cast<int>(tables.faces.size());
    tables.faces.push_back(
        {CubeRotation(side),
         FitPinhole(windows[side], std::max(frame.fx, frame.fy))});
  }
  const TileGrid grid{width, height, kPatchWidth, kPatchHeight};
  tables.patches.resize(grid.count());
  ParallelFor(grid.count(), [&](int tile) {
    tables.patches[tile] = MakePatches(grid.Tile(tile), cube, numbers, tables);
  });
  return tables;
}

}  // namespace roadlens::render

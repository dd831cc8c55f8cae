#include "render/lens/faces.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/parallel.h"

namespace roadlens::render {

namespace {

constexpr int kRowsPerTask = 16;
constexpr int kCubeFaces = 7;

// An output pixel shows the nearest face pixel, which moves edges by up to half
// of one. So faces are this much finer than the image, as far as the budget
// goes.
constexpr double kMaxOversampling = 1.5;
constexpr double kPlanePixelsPerPixel = 3;
constexpr double kCubePixelsPerPixel = 1.7;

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
  Vec2 focal_px{0};      // At which its pixels are about as big as theirs.

  void Add(const Vec2& from, const Vec2& to, double pixels) {
    low = glm::min(low, from);
    high = glm::max(high, to);
    served_px += pixels;
  }
  double Pixels() const {
    const Vec2 size = (high - low) * focal_px + 1.0;
    return served_px > 0 ? size.x * size.y : 0;
  }
};
using Windows = std::array<Window, kCubeFaces>;

double Pixels(const Windows& windows) {
  double pixels = 0;
  for (const Window& window : windows) pixels += window.Pixels();
  return pixels;
}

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

// Sets each axis of each window to the median of what its pixels ask for: some,
// such as those at a panorama's poles, ask without limit.
void ChooseFocalLengths(const LensMap& map, const LensTables& tables, bool cube,
                        Windows& windows) {
  constexpr int kProbes = 48;
  constexpr double kStep = 1e-5;
  const Pinhole& frame = map.calibration().frame;
  std::array<std::array<std::vector<double>, 2>, kCubeFaces> asked;
  for (int probe = 0; probe < kProbes * kProbes; ++probe) {
    const int x = (2 * (probe % kProbes) + 1) * frame.width / (2 * kProbes);
    const int y = (2 * (probe / kProbes) + 1) * frame.height / (2 * kProbes);
    if (tables.sources.At(x, y) == Lens::kNoSource) continue;
    const auto [face, point] = Locate(RayAt(tables, x, y), cube);
    const Mat3 to_optical = glm::transpose(CubeRotation(face));
    const Vec3 ray = to_optical * Vec3(point, 1);
    for (int axis = 0; axis < 2; ++axis) {
      const auto from = map.Project(ray);
      const auto to = map.Project(ray + kStep * to_optical[axis]);
      if (from && to)
        asked[face][axis].push_back(glm::distance(*from, *to) / kStep);
    }
  }
  const Vec2 middle_px(frame.fx, frame.fy);
  for (int face = 0; face < kCubeFaces; ++face) {
    Window& window = windows[face];
    window.focal_px = middle_px;
    for (int axis = 0; axis < 2; ++axis) {
      std::vector<double>& values = asked[face][axis];
      std::ranges::sort(values);
      if (!values.empty()) window.focal_px[axis] = values[values.size() / 2];
    }
    if (face == 0) {
      // The middle of the picture matters most.
      window.focal_px = glm::max(window.focal_px, middle_px);
    } else if (window.served_px > 0) {
      // A fisheye's corners are few pixels, far apart.
      constexpr double kMaxPixelsPerServed = 3;
      window.focal_px *= std::min(
          std::sqrt(kMaxPixelsPerServed * window.served_px / window.Pixels()),
          1.0);
    }
  }
}

Windows Plan(const LensMap& map, const LensTables& tables, bool cube) {
  Windows windows = FindWindows(tables, cube);
  ChooseFocalLengths(map, tables, cube, windows);
  return windows;
}

// Whether every ray is ahead, and within 85 degrees of the axis each way.
bool FitsOnePlane(const Windows& windows) {
  constexpr double kMaxTangent = 11.4;
  const Vec2 reach = glm::max(-windows[0].low, windows[0].high);
  return std::max(reach.x, reach.y) <= kMaxTangent &&
         std::all_of(
             windows.begin() + 1, windows.end(),
             [](const Window& window) { return window.served_px == 0; });
}

Pinhole FitPinhole(const Window& window, double oversampling) {
  const Vec2 span = window.high - window.low;
  const Vec2 focal_px = glm::min(window.focal_px * oversampling,
                                 (kMaxImageSide - 2.0) / glm::max(span, 1e-9));
  const glm::ivec2 size(glm::floor(span * focal_px) + 2.0);
  const Vec2 center_px =
      (Vec2(size) - (window.low + window.high) * focal_px) / 2.0;
  return {size.x, size.y, focal_px.x, focal_px.y, center_px.x, center_px.y};
}

// `numbers` gives each side of the cube its index in `faces`.
void FillSources(bool cube, const std::array<int, kCubeFaces>& numbers,
                 LensTables& tables) {
  Plane<int32_t>& sources = tables.sources;
  for (const LensFace& face : tables.faces) {
    Plane<int32_t>& uses =
        tables.uses.emplace_back(face.pinhole.width, face.pinhole.height);
    std::fill(uses.Row(0), uses.Row(uses.height()), 0);
  }
  for (int y = 0; y < sources.height(); ++y) {
    for (int x = 0; x < sources.width(); ++x) {
      if (sources.At(x, y) == Lens::kNoSource) continue;
      const auto [side, point] = Locate(RayAt(tables, x, y), cube);
      const int face = numbers[side];
      const glm::ivec2 pixel(tables.faces[face].pinhole.ToPixel(point));
      sources.At(x, y) = face << 28 | pixel.y << 14 | pixel.x;
      ++tables.uses[face].At(pixel.x, pixel.y);
    }
  }
}

}  // namespace

size_t LensTables::Bytes() const {
  const auto bytes = [](const Plane<int32_t>& plane) {
    return sizeof(int32_t) * plane.stride() * plane.height();
  };
  size_t total = 4 * bytes(sources);
  for (const Plane<int32_t>& plane : uses) total += bytes(plane);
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

  Windows windows = Plan(map, tables, /*cube=*/true);
  const Windows plane = Plan(map, tables, /*cube=*/false);
  // Each further face walks the scene again, so one plane may be a little
  // bigger.
  const bool cube =
      !FitsOnePlane(plane) || Pixels(plane) > 1.3 * Pixels(windows);
  if (!cube) windows = plane;

  const double budget_px =
      (cube ? kCubePixelsPerPixel : kPlanePixelsPerPixel) * width * height;
  const double oversampling =
      std::clamp(std::sqrt(budget_px / std::max(Pixels(windows), 1.0)), 1.0,
                 kMaxOversampling);
  std::array<int, kCubeFaces> numbers{};
  for (int side = 0; side < kCubeFaces; ++side) {
    if (windows[side].served_px == 0) continue;
    numbers[side] = static_cast<int>(tables.faces.size());
    tables.faces.push_back(
        {CubeRotation(side), FitPinhole(windows[side], oversampling)});
  }
  FillSources(cube, numbers, tables);
  return tables;
}

}  // namespace roadlens::render

#include "render/assets/hdri.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/parallel.h"
#include "core/status.h"
#include "core/vector.h"
#include "render/assets/image_file.h"
#include "render/scene/luminance.h"
#include "render/scene/pixels.h"

namespace roadlens::render {
namespace {

constexpr int kBlurredSize = 64;
constexpr int kMaxSharpSize = 2048;
// The weather's own sun gives the direct light, so whatever is brighter than
// this many times the mean sky is cut down.
constexpr double kCeiling = 12;

// An equirectangular picture, whose u is the azimuth, turning right.
class Panorama {
 public:
  explicit Panorama(const DecodedImage<float>& image) : image_(image) {
    // Each pass lowers the mean, by less and less.
    for (int pass = 0; pass < 6; ++pass) {
      const Sums sums = Integrate();
      if (pass == 0) sun_rad_ = std::atan2(sums.toward.y, sums.toward.x);
      ceiling_ = kCeiling * sums.lux / kPi;
    }
    lux_ = Integrate().lux;
  }

  double lux() const { return lux_; }

  // At a point of a SkyImage::Map. Below the horizon, the horizon.
  Vec3 At(Vec2 point) const {
    const double zenith_rad = 2 * std::atan(std::min(glm::length(point), 1.0));
    const double azimuth_rad = std::atan2(point.y, point.x) + sun_rad_;
    const Vec2 at = Vec2(azimuth_rad / (2 * kPi) * image_.width,
                         zenith_rad / kPi * image_.height) -
                    0.5;
    const glm::ivec2 low(glm::floor(at));
    const Vec2 share = glm::fract(at);
    const auto row = [&](int y) {
      return glm::mix(Texel(low.x, y), Texel(low.x + 1, y), share.x);
    };
    return glm::mix(row(low.y), row(low.y + 1), share.y);
  }

 private:
  struct Sums {
    double lux = 0;  // On level ground.
    Vec2 toward;     // The brightest light.
  };

  static double Brightness(const Vec3& nits) {
    return glm::dot(nits, Vec3(kLuminanceWeights));
  }

  Vec3 Texel(int x, int y) const {
    const float* rgb =
        &image_.channels[3 * (WrapIndex(y, sky_rows_, Wrap::kClamp) *
                                  ptrdiff_t{image_.width} +
                              WrapIndex(x, image_.width, Wrap::kRepeat))];
    const Vec3 nits(rgb[0], rgb[1], rgb[2]);
    const double brightness = Brightness(nits);
    return brightness > ceiling_ ? nits * (ceiling_ / brightness) : nits;
  }

  Sums Integrate() const {
    // A sine squared is the cosine-weighted solid angle above a row, over pi.
    const auto above = [&](int y) {
      return std::pow(std::sin(kPi * std::min(1.0 * y / image_.height, 0.5)),
                      2);
    };
    Sums sums;
    std::vector<double> columns(image_.width);
    for (int y = 0; y < sky_rows_; ++y) {
      const double weight = kPi * (above(y + 1) - above(y)) / image_.width;
      for (int x = 0; x < image_.width; ++x) {
        const double brightness = Brightness(Texel(x, y));
        sums.lux += weight * brightness;
        columns[x] += brightness * brightness;
      }
    }
    for (int x = 0; x < image_.width; ++x) {
      const double azimuth_rad = 2 * kPi * (x + 0.5) / image_.width;
      sums.toward +=
          Vec2(std::cos(azimuth_rad), std::sin(azimuth_rad)) * columns[x];
    }
    return sums;
  }

  const DecodedImage<float>& image_;
  int sky_rows_ = (image_.height + 1) / 2;
  double ceiling_ = HUGE_VAL;
  double sun_rad_ = 0;
  double lux_ = 0;
};

// Each texel is the mean of `taps` by `taps` points.
SkyImage::Map Project(const Panorama& panorama, int size, int taps) {
  SkyImage::Map map{size};
  for (std::vector<float>& plane : map.planes)
    plane.resize(static_cast<size_t>(size) * size);
  ParallelFor(size, [&](int y) {
    for (int x = 0; x < size; ++x) {
      Vec3 sum(0);
      for (int tap = 0; tap < taps * taps; ++tap) {
        const Vec2 within =
            (Vec2(glm::ivec2(tap % taps, tap / taps)) + 0.5) / (1.0 * taps);
        sum +=
            panorama.At((Vec2(x, y) + within - 0.5) * (2.0 / (size - 1)) - 1.0);
      }
      for (int channel = 0; channel < 3; ++channel) {
        map.planes[channel][y * size + x] =
            static_cast<float>(sum[channel] / (taps * taps * panorama.lux()));
      }
    }
  });
  return map;
}

}  // namespace

absl::StatusOr<SkyImage> ReadHdri(const FileBytes& file) {
  ASSIGN_OR_RETURN(const DecodedImage<float> image, DecodeRadiance(file));
  const Panorama panorama(image);
  if (!(panorama.lux() > 0)) return Corrupt(file.name, "its sky is black");
  const int size = std::clamp(image.width * 3 / 4, kBlurredSize, kMaxSharpSize);
  return SkyImage{Project(panorama, size, 1),
                  Project(panorama, kBlurredSize, 8)};
}

}  // namespace roadlens::render

#include "render/scene/canvas.h"

#include <algorithm>
#include <cmath>

namespace roadlens::render {
namespace {

using Path = std::vector<Vec2>;

BoundsOf<Vec2> BoundsOfPath(const Path& path) {
  BoundsOf<Vec2> bounds;
  for (const Vec2& point : path) bounds.Add(point);
  return bounds;
}

}  // namespace

std::vector<Vec2> OutwardNormals(const std::vector<Vec2>& corners) {
  Vec2 middle;
  for (const Vec2& corner : corners) middle += corner;
  middle /= corners.size();
  std::vector<Vec2> normals;
  for (size_t i = 0; i < corners.size(); ++i) {
    const Vec2 edge = corners[(i + 1) % corners.size()] - corners[i];
    const Vec2 normal = glm::normalize(Vec2(edge.y, -edge.x));
    normals.push_back(glm::dot(normal, corners[i] - middle) < 0 ? -normal
                                                                : normal);
  }
  return normals;
}

std::vector<Vec2> RegularPolygon(int sides, double radius, double first_deg) {
  std::vector<Vec2> corners(sides);
  for (int i = 0; i < sides; ++i) {
    const double angle = DegToRad(first_deg + 360.0 * i / sides);
    corners[i] = radius * Vec2(std::cos(angle), std::sin(angle));
  }
  return corners;
}

TexturePtr Canvas::ToTexture() const {
  return Texture::Generate(Texture::Kind::kColor, size_, [this](Vec2f uv) {
    const glm::ivec2 at(uv * static_cast<float>(size_));
    return texels_[at.y * size_ + at.x];
  });
}

template <typename Visit>
void Painter::ForTexels(Vec2 low, Vec2 high, Visit visit) const {
  const int size = canvas_->size_;
  const double scale = uv_per_unit_ * size;
  const Vec2 origin = origin_uv_ * static_cast<double>(size);
  const auto index = [&](Vec2 point) {
    const Vec2 texel = origin + glm::clamp(point, area_.min, area_.max) * scale;
    return glm::clamp(glm::ivec2(glm::floor(texel + 0.5)), 0, size);
  };
  const glm::ivec2 begin = index(low);
  const glm::ivec2 end = index(high);
  for (int y = begin.y; y < end.y; ++y) {
    for (int x = begin.x; x < end.x; ++x) {
      visit((Vec2(x, y) + 0.5 - origin) * (1 / scale),
            canvas_->texels_[y * size + x]);
    }
  }
}

template <typename Distance>
void Painter::Fill(const BoundsOf<Vec2>& bounds, double margin, Ink ink,
                   Distance distance) const {
  const double texels_per_unit = uv_per_unit_ * canvas_->size_;
  const double reach = margin + 1 / texels_per_unit;
  ForTexels(bounds.min - reach, bounds.max + reach, [&](Vec2 at, Ink& texel) {
    const double coverage = 0.5 - distance(at) * texels_per_unit;
    if (coverage <= 0) return;
    texel = glm::mix(texel, ink, static_cast<float>(std::min(coverage, 1.0)));
  });
}

void Painter::Polygon(const std::vector<Vec2>& corners, Ink ink, double radius,
                      double grow) const {
  const std::vector<Vec2> normals = OutwardNormals(corners);
  Fill(BoundsOfPath(corners), 2 * std::max(grow, 0.0), ink, [&](Vec2 at) {
    // The two nearest edges, treated as the sides of a rounded rectangle.
    double first = -1e9;
    double second = -1e9;
    for (size_t i = 0; i < corners.size(); ++i) {
      const double beyond = glm::dot(at - corners[i], normals[i]);
      second = std::max(second, std::min(first, beyond));
      first = std::max(first, beyond);
    }
    const Vec2 beyond = Vec2(first, second) - grow + radius;
    return (beyond.y > 0 ? glm::length(beyond) : beyond.x) - radius;
  });
}

void Painter::Rectangle(Vec2 low, Vec2 high, Ink ink, double radius) const {
  Polygon({low, {high.x, low.y}, high, {low.x, high.y}}, ink, radius);
}

void Painter::Disc(Vec2 center, double radius, Ink ink) const {
  Fill({center, center}, radius, ink,
       [&](Vec2 at) { return glm::distance(at, center) - radius; });
}

void Painter::Stroke(const std::vector<Vec2>& path, double width,
                     Ink ink) const {
  for (size_t i = 1; i < path.size(); ++i) {
    const Vec2& start = path[i - 1];
    const Vec2 along = path[i] - start;
    const double inverse = 1 / std::max(glm::dot(along, along), 1e-12);
    Fill(BoundsOfPath({start, path[i]}), width / 2, ink, [&](Vec2 at) {
      const double t =
          std::clamp(glm::dot(at - start, along) * inverse, 0.0, 1.0);
      return glm::distance(at, start + t * along) - width / 2;
    });
  }
}

void Painter::Shade(Vec2 low, Vec2 high,
                    absl::FunctionRef<double(Vec2)> gain) const {
  ForTexels(low, high, [&](Vec2 at, Ink& texel) {
    texel *= Grey(static_cast<float>(gain(at)));
  });
}

}  // namespace roadlens::render

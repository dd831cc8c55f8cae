#include "render/actors/canvas.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

namespace roadlens::render {
namespace {

using Path = std::vector<Vec2>;

Vec2 Heading(double angle_deg) {
  return {std::cos(DegToRad(angle_deg)), std::sin(DegToRad(angle_deg))};
}

Path Arc(Vec2 center, Vec2 radii, double from_deg, double to_deg) {
  constexpr int kSteps = 14;
  Path path;
  for (int i = 0; i <= kSteps; ++i) {
    path.push_back(center + radii * Heading(std::lerp(from_deg, to_deg,
                                                      1.0 * i / kSteps)));
  }
  return path;
}

Path Join(std::initializer_list<Path> pieces) {
  Path path;
  for (const Path& piece : pieces) {
    path.insert(path.end(), piece.begin(), piece.end());
  }
  return path;
}

// One pen stroke in the unit square, y up. Empty for any other character.
Path Glyph(char character) {
  const Vec2 upper(0.5, 0.75);
  const Vec2 lower(0.5, 0.27);
  const Vec2 bowl(0.5, 0.27);
  const Vec2 small_bowl(0.46, 0.25);
  switch (character) {
    case '0':
    case 'O':
      return Join({Arc({0.5, 0.7}, {0.5, 0.3}, 0, 180),
                   Arc({0.5, 0.3}, {0.5, 0.3}, 180, 360),
                   {{1, 0.7}}});
    case '1':
      return {{0.15, 0.78}, {0.65, 1}, {0.65, 0}};
    case '2':
      return Join({Arc(upper, small_bowl, 165, -30), {{0, 0}, {1, 0}}});
    case '3':
      return Join(
          {Arc(upper, small_bowl, 155, -95), Arc(lower, bowl, 95, -155)});
    case '4':
      return {{1, 0.27}, {0, 0.27}, {0.75, 1}, {0.75, 0}};
    case '5':
      return Join(
          {{{0.9, 1}, {0.15, 1}}, Arc({0.48, 0.32}, {0.52, 0.32}, 140, -150)});
    case '6':
      return Join({{{0.72, 1}}, Arc({0.5, 0.3}, {0.5, 0.3}, 150, 510)});
    case '7':
      return {{0, 1}, {1, 1}, {0.3, 0}};
    case '8':
      return Join(
          {Arc(upper, small_bowl, -90, 270), Arc(lower, bowl, 90, 450)});
    case '9':
      return Join({{{0.28, 0}}, Arc({0.5, 0.7}, {0.5, 0.3}, -30, 330)});
    case 'P':
      return Join({{{0, 0}, {0, 1}},
                   Arc({0.5, 0.72}, {0.5, 0.28}, 90, -90),
                   {{0, 0.44}}});
    case 'S':
      return Join(
          {Arc(upper, small_bowl, 25, 255), Arc(lower, bowl, 75, -155)});
    case 'T':
      return {{0, 1}, {1, 1}, {0.5, 1}, {0.5, 0}};
    default:
      return {};
  }
}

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
    corners[i] = radius * Heading(first_deg + 360.0 * i / sides);
  }
  return corners;
}

std::shared_ptr<const Texture> Canvas::ToTexture() const {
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
    const Vec2 start = path[i - 1];
    const Vec2 along = path[i] - start;
    const double inverse = 1 / std::max(glm::dot(along, along), 1e-12);
    Fill(BoundsOfPath({start, path[i]}), width / 2, ink, [&](Vec2 at) {
      const double t =
          std::clamp(glm::dot(at - start, along) * inverse, 0.0, 1.0);
      return glm::distance(at, start + t * along) - width / 2;
    });
  }
}

void Painter::Text(std::string_view text, Vec2 center, Vec2 glyph_size,
                   double width, Ink ink) const {
  const double pitch = glyph_size.x + 1.6 * width;
  Vec2 corner = center - glyph_size / 2.0;
  corner.x -= pitch * (static_cast<double>(text.size()) - 1) / 2;
  for (const char character : text) {
    Path path = Glyph(character);
    for (Vec2& point : path) point = corner + point * glyph_size;
    Stroke(path, width, ink);
    corner.x += pitch;
  }
}

void Painter::Shade(Vec2 low, Vec2 high,
                    absl::FunctionRef<double(Vec2)> gain) const {
  ForTexels(low, high, [&](Vec2 at, Ink& texel) {
    texel *= Grey(static_cast<float>(gain(at)));
  });
}

}  // namespace roadlens::render

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/random.h"
#include "render/town/textures.h"

namespace roadlens::render {
namespace {

Vec2f Heading(double angle_rad) {
  return Vec2f(std::cos(angle_rad), std::sin(angle_rad));
}

// A repeating square on which leaves are laid, each over the last.
class LeafCanvas {
 public:
  LeafCanvas(int size, Vec4f background)
      : size_(size), texels_(static_cast<size_t>(size) * size, background) {}

  // A pointed oval from `stalk` to `tip`, with one half in shade.
  void Leaf(Vec2f stalk, Vec2f tip, float half_width, Vec3f color) {
    const auto scale = static_cast<float>(size_);
    const glm::ivec2 low(
        glm::floor((glm::min(stalk, tip) - half_width) * scale));
    const glm::ivec2 high((glm::max(stalk, tip) + half_width) * scale);
    const float length = glm::distance(stalk, tip);
    const Vec2f along = (tip - stalk) / length;
    for (int y = low.y; y <= high.y; ++y) {
      for (int x = low.x; x <= high.x; ++x) {
        const Vec2f offset = (Vec2f(x, y) + 0.5F) / scale - stalk;
        const float share = glm::dot(offset, along) / length;
        const float across = offset.x * along.y - offset.y * along.x;
        if (std::abs(across) < half_width * 4 * share * (1 - share)) {
          At({x, y}) = Vec4f(color * (across > 0 ? 1 : 0.82F), 1);
        }
      }
    }
  }

  TexturePtr Finish(Texture::Kind kind) {
    return Texture::Generate(kind, size_, [&](Vec2f uv) {
      return At(glm::ivec2(uv * static_cast<float>(size_)));
    });
  }

 private:
  Vec4f& At(glm::ivec2 texel) {
    texel &= size_ - 1;
    return texels_[texel.y * size_ + texel.x];
  }

  int size_;
  std::vector<Vec4f> texels_;
};

constexpr Vec3f kLeafGreen(0.112F, 0.16F, 0.052F);
constexpr Vec3f kNeedleGreen(0.06F, 0.105F, 0.045F);

// `light` runs from 0 for a leaf deep in the spray to 1 for the outermost.
Vec3f LeafColor(Vec3f green, double light, Random& random) {
  const double yellow = random.Uniform(0.85, 1.25);
  const double gain = (0.5 + 0.6 * light) * random.Uniform(0.75, 1.25);
  return green * Vec3f(Vec3(yellow, 1, 1) * gain);
}

// Leafy twigs that spread from the middle, with sky between them.
void DrawSpray(int twigs, int leaves_per_twig, float leaf_size,
               LeafCanvas& canvas) {
  Random random(twigs);
  for (int twig = 0; twig < twigs; ++twig) {
    // The golden angle spreads them evenly, and the rim stays ragged.
    const double angle_rad = twig * kGoldenAngleRad;
    const double light = random.Uniform();
    const auto reach = static_cast<float>(
        std::sqrt(1 - static_cast<double>(twig) / twigs) * (0.48 - leaf_size));
    const Vec2f end = 0.5F + reach * Heading(angle_rad);
    const Vec2f root =
        end - 0.17F * Heading(angle_rad + random.Uniform(-0.8, 0.8));
    canvas.Leaf(glm::mix(root, Vec2f(0.5F), 0.3F), end, 0.003F,
                {0.04F, 0.03F, 0.02F});
    for (int leaf = 0; leaf < leaves_per_twig; ++leaf) {
      const double out = random.Uniform();
      const Vec2f aside = Heading(random.Uniform(0, 2 * kPi));
      const Vec2f stalk = glm::mix(root, end, out) +
                          aside * static_cast<float>(random.Uniform(0, 0.035));
      const Vec2f tip =
          stalk + leaf_size * Heading(angle_rad + random.Uniform(-2, 2));
      canvas.Leaf(stalk, tip, 0.33F * leaf_size,
                  LeafColor(kLeafGreen, 0.6 * light + 0.4 * out, random));
    }
  }
}

// A bough that grows along v, with side shoots that shorten toward its tip.
void DrawBough(LeafCanvas& canvas) {
  Random random(3);
  canvas.Leaf({0.5F, 0.01F}, {0.5F, 0.99F}, 0.03F, kNeedleGreen * 0.6F);
  constexpr int kShoots = 44;
  for (int shoot = 0; shoot < kShoots; ++shoot) {
    const float up = static_cast<float>(shoot) / kShoots;
    const double angle_rad = kPi / 2 + (shoot % 2 == 0 ? 0.85 : -0.85);
    const double length =
        std::min(0.3 + 1.2 * up, 0.95 * (1.03 - up)) * random.Uniform(0.75, 1);
    for (float out = 0; out < length; out += 0.012F) {
      const Vec2f stalk = Vec2f(0.5F, 0.9F * up) + out * Heading(angle_rad);
      const Vec2f tip =
          stalk + 0.06F * Heading(angle_rad + random.Uniform(-1, 1));
      canvas.Leaf(stalk, tip, 0.009F,
                  LeafColor(kNeedleGreen, out / length, random));
    }
  }
}

}  // namespace

TexturePtr FoliageTexture(Foliage foliage, int size) {
  const bool needles = foliage == Foliage::kNeedles;
  LeafCanvas canvas(size,
                    Vec4f((needles ? kNeedleGreen : kLeafGreen) * 0.7F, 0));
  if (needles) {
    DrawBough(canvas);
  } else if (foliage == Foliage::kBroad) {
    DrawSpray(30, 17, 0.055F, canvas);
  } else {
    DrawSpray(36, 40, 0.033F, canvas);
  }
  return canvas.Finish(Texture::Kind::kCutout);
}

TexturePtr HedgeTexture(int size) {
  LeafCanvas canvas(size, Vec4f(kLeafGreen * 0.12F, 1));
  Random random(4);
  constexpr int kLeaves = 900;
  for (int leaf = 0; leaf < kLeaves; ++leaf) {
    const Vec2f stalk{random.Uniform(), random.Uniform()};
    const Vec2f tip = stalk + 0.065F * Heading(random.Uniform(0, 2 * kPi));
    canvas.Leaf(
        stalk, tip, 0.02F,
        LeafColor(kLeafGreen * 0.7F, 1.5 * leaf / kLeaves - 0.5, random));
  }
  return canvas.Finish(Texture::Kind::kColor);
}

}  // namespace roadlens::render

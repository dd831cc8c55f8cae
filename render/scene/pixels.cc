#include "render/scene/pixels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/parallel.h"
#include "render/scene/srgb.h"

namespace roadlens::render {
namespace {

constexpr int kRowsPerRun = 32;

const std::array<float, 256> kSrgbBytes = [] {
  std::array<float, 256> table;
  for (int byte = 0; byte < 256; ++byte)
    table[byte] = DecodeSrgb(static_cast<float>(byte) / 255);
  return table;
}();

struct Tap {
  int index;
  float weight;
};

// For each of `to` texels, its sources among `from`: a tent as wide as the
// larger of the two spacings.
std::vector<std::vector<Tap>> Taps(int from, int to, Wrap wrap, bool nearest) {
  std::vector<std::vector<Tap>> taps(to);
  const double step = static_cast<double>(from) / to;
  const double radius = std::max(step, 1.0);
  for (int i = 0; i < to; ++i) {
    const double middle = (i + 0.5) * step;
    if (nearest && from <= to) {
      taps[i] = {{static_cast<int>(middle), 1}};
      continue;
    }
    float total = 0;
    for (int at = static_cast<int>(std::floor(middle - radius));
         at < middle + radius; ++at) {
      const auto weight =
          static_cast<float>(1 - std::abs(at + 0.5 - middle) / radius);
      if (weight <= 0) continue;
      taps[i].push_back({WrapIndex(at, from, wrap), weight});
      total += weight;
    }
    for (Tap& tap : taps[i]) tap.weight /= total;
  }
  return taps;
}

// Summed as differences, so that equal values give exactly that value.
template <typename Read>
Vec4f Filter(const std::vector<Tap>& taps, Read read) {
  const Vec4f first = read(taps[0].index);
  Vec4f sum = first;
  for (size_t i = 1; i < taps.size(); ++i)
    sum += (read(taps[i].index) - first) * taps[i].weight;
  return sum;
}

}  // namespace

int WrapIndex(int index, int size, Wrap wrap) {
  if (wrap == Wrap::kClamp) return std::clamp(index, 0, size - 1);
  const int period = wrap == Wrap::kMirror ? 2 * size : size;
  const int at = (index % period + period) % period;
  return at < size ? at : period - 1 - at;
}

int Pixels::side(int max_size) const {
  const auto longest = static_cast<unsigned>(std::max(width, height));
  return std::min(static_cast<int>(std::bit_ceil(longest)), max_size);
}

Vec4f Pixels::At(int x, int y) const {
  const size_t first = (static_cast<size_t>(y) * width + x) * channels;
  const auto* bytes = static_cast<const uint8_t*>(data);
  const auto read = [&](int channel, bool decode) {
    if (!is_float) {
      const uint8_t byte = bytes[first + channel];
      return decode ? kSrgbBytes[byte] : static_cast<float>(byte) / 255;
    }
    float value;
    std::memcpy(&value, bytes + (first + channel) * sizeof value, sizeof value);
    value = std::clamp(value, 0.0F, 1.0F);
    return decode ? DecodeSrgb(value) : value;
  };
  const float alpha = channels % 2 == 0 ? read(channels - 1, false) : 1;
  if (channels < 3) return {Vec3f(read(0, srgb)), alpha};
  return {read(0, srgb), read(1, srgb), read(2, srgb), alpha};
}

std::vector<Vec4f> Resample(const Pixels& pixels, int side,
                            const Sampler& sampler) {
  const auto across = Taps(pixels.width, side, sampler.wrap_u, sampler.nearest);
  const auto down = Taps(pixels.height, side, sampler.wrap_v, sampler.nearest);
  std::vector<Vec4f> texels(static_cast<size_t>(side) * side);
  ParallelRuns(side, kRowsPerRun, [&](int begin, int end) {
    std::vector<Vec4f> row(pixels.width);
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < pixels.width; ++x)
        row[x] = Filter(down[y], [&](int at) { return pixels.At(x, at); });
      for (int x = 0; x < side; ++x) {
        texels[y * side + x] =
            Filter(across[x], [&](int at) { return row[at]; });
      }
    }
  });
  return texels;
}

int LevelWithSide(std::span<const Pixels> levels, int side) {
  const int level = std::ilogb(levels[0].side(1 << 30)) - std::ilogb(side);
  return level >= 0 && level < std::ssize(levels) ? level : -1;
}

}  // namespace roadlens::render

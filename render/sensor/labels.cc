#include "render/sensor/labels.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/sensor/labels.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/simd-inl.h"
#include "render/sensor/tally-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

constexpr int kBlockVectors = kBlockPixels / kLanes;
using BlockValues = std::array<I, kBlockVectors>;

HWY_INLINE void StoreAs(I values, uint32_t* to) {
  Store(values, reinterpret_cast<int32_t*>(to));
}
HWY_INLINE void StoreAs(I bits, float* to) { Store(AsFloat(bits), to); }
HWY_INLINE void StoreAs(I values, uint8_t* to) {
  const hn::RebindToUnsigned<IntTag> words;
  const hn::Rebind<uint8_t, IntTag> bytes;
  hn::StoreU(hn::U8FromU32(hn::BitCast(words, values)), bytes, to);
}

// Where a block is in images with unpadded rows.
struct Place {
  ptrdiff_t first, stride;
  int width, height;  // Of its part inside the image.

  // values(at) gives the vector from that pixel of the block on.
  template <typename Values, typename T>
  HWY_INLINE void Write(Values values, T* image) const {
    const auto store = [&](T* to, ptrdiff_t row_step) HWY_ATTR {
      HWY_UNROLL(8)
      for (int at = 0; at < kBlockPixels; at += kLanes) {
        StoreAs(values(at),
                to + at / kBlockWidth * row_step + at % kBlockWidth);
      }
    };
    if (HWY_LIKELY(width * height == kBlockPixels))
      return store(image + first, stride);
    PerBlockPixel<T> whole;
    store(whole.data(), kBlockWidth);
    for (int y = 0; y < height; ++y) {
      std::memcpy(image + first + y * stride, &whole[y * kBlockWidth],
                  width * sizeof(T));
    }
  }

  // A bit for each of the block's pixels that is in the image.
  uint32_t Pixels() const {
    return ((1U << width) - 1) * 0x01010101U >>
           (kBlockHeight - height) * kBlockWidth;
  }
};

// Calls visit(block, place, x, y) on the tile's blocks, whose corners are
// there, to write `images`, which may be null.
template <typename Visit, typename... T>
HWY_INLINE void ForEachBlock(const Tile& tile, ptrdiff_t stride, Visit visit,
                             T*... images) {
  const Rect pixels = tile.pixels();
  const int samples = tile.sample_count();
  for (int row = 0, y = pixels.y0; y < pixels.y1; ++row, y += kBlockHeight) {
    const Block* block = tile.block(row * tile.columns());
    const int height = std::min(pixels.y1 - y, kBlockHeight);
    // A tile's rows are too short for the processor to fetch ahead by itself.
    const bool fetches = y + 2 * kBlockHeight <= pixels.y1;
    for (int x = pixels.x0; x < pixels.x1; x += kBlockWidth, block += samples) {
      const Place place{y * stride + x, stride,
                        std::min(pixels.x1 - x, kBlockWidth), height};
      const auto fetch = [&](const auto* image) {
        // Each block of a cache line's width takes some of the line's rows.
        constexpr int kShare = std::max<int>(2 * sizeof(*image) / 4, 1);
        const int first =
            kBlockHeight + x / kBlockWidth * kShare % kBlockHeight;
        for (int i = first; image != nullptr && i < first + kShare; ++i)
          hwy::Prefetch(image + place.first + i * stride);
      };
      if (fetches) (fetch(images), ...);
      visit(*block, place, x, y);
    }
  }
}

// Labels that some of a block's pixels share.
class Labels {
 public:
  HWY_INLINE Labels(const SlotTable& slots, int32_t id)
      : stride_(slots.column(SlotTable::kTag) - slots.column(SlotTable::kDraw)),
        row_(slots.column(SlotTable::kDraw) + (id >> kTriangleBits)) {}

  int32_t operator[](SlotTable::Column column) const {
    return row_[column * stride_];
  }

  // Which of a vector of ids are known to have them.
  HWY_INLINE M Holds(I ids) const {
    return hn::AndNot(Less(ids, first_), Less(ids, end_));
  }
  HWY_INLINE bool HoldsAll(const Block& block) const {
    I least = Load(block.ids.data());
    I most = least;
    HWY_UNROLL(8)
    for (int at = kLanes; at < kBlockPixels; at += kLanes) {
      least = hn::Min(least, Load(&block.ids[at]));
      most = hn::Max(most, Load(&block.ids[at]));
    }
    return All(hn::AndNot(Less(least, first_), Less(most, end_)));
  }

 private:
  ptrdiff_t stride_;
  const int32_t* row_;
  I first_ = SplatInt((*this)[SlotTable::kFirstAlike]);
  I end_ = SplatInt((*this)[SlotTable::kEndAlike]);
};

HWY_FLATTEN void WriteSlotLabels(const Visibility& visibility, const Tile& tile,
                                 const SlotTable& slots,
                                 const LabelImages& images) {
  uint8_t* const tag_image = images.tags.data();
  uint32_t* const instance_image = images.instances.data();
  const bool tallies = images.sightings != nullptr;
  Tally tally(visibility, tile);
  const auto visit = [&](const Block& block, const Place& place, int x,
                         int y) HWY_ATTR {
    const auto count = [&](const Labels& labels, uint32_t pixels) HWY_ATTR {
      if (labels[SlotTable::kObjectId] != 0 && tallies)
        tally.Add(labels[SlotTable::kDraw], pixels, x, y);
    };
    const auto write = [&](auto tags, auto objects) HWY_ATTR {
      if (tag_image != nullptr) place.Write(tags, tag_image);
      if (instance_image != nullptr) place.Write(objects, instance_image);
    };
    const Labels first(slots, block.ids[0]);
    if (first.HoldsAll(block)) {
      count(first, place.Pixels());
      const I tag = SplatInt(first[SlotTable::kTag]);
      const I object = SplatInt(first[SlotTable::kObjectId]);
      return write([&](int) HWY_ATTR { return tag; },
                   [&](int) HWY_ATTR { return object; });
    }
    // A block shows few things, so taking each in turn beats gathers.
    BlockValues tags, objects;
    HWY_UNROLL(8)
    for (int i = 0; i < kBlockVectors; ++i) tags[i] = objects[i] = SplatInt(0);
    for (uint32_t left = place.Pixels(); left != 0;) {
      const Labels labels(slots, block.ids[std::countr_zero(left)]);
      uint32_t pixels = 0;
      HWY_UNROLL(8)
      for (int i = 0; i < kBlockVectors; ++i) {
        const M lanes = labels.Holds(Load(&block.ids[i * kLanes]));
        pixels |= Bits(lanes) << i * kLanes;
        tags[i] = Select(lanes, SplatInt(labels[SlotTable::kTag]), tags[i]);
        objects[i] =
            Select(lanes, SplatInt(labels[SlotTable::kObjectId]), objects[i]);
      }
      count(labels, pixels & left);
      left &= ~pixels;
    }
    write([&](int at) HWY_ATTR { return tags[at / kLanes]; },
          [&](int at) HWY_ATTR { return objects[at / kLanes]; });
  };
  ForEachBlock(tile, visibility.lens().width(), visit, tag_image,
               instance_image);
  if (tallies) tally.Report(*images.sightings);
}

template <bool kConverts>
HWY_FLATTEN void WriteDepth(const Visibility& visibility, const Tile& tile,
                            bool along_ray, float* image_m) {
  const Rect pixels = tile.pixels();
  alignas(64) std::array<std::array<float, kMaxTileSide>, kBlockHeight + 2>
      rays;
  ForEachBlock(
      tile, visibility.lens().width(),
      [&](const Block& block, const Place& place, int x, int y) HWY_ATTR {
        for (int row = 0; kConverts && x == pixels.x0 && row < kBlockHeight;
             ++row) {
          visibility.lens().UnprojectRow(
              x, std::min(y + row, pixels.y1 - 1), pixels.width(),
              {rays[kBlockHeight].data(), rays[kBlockHeight + 1].data(),
               rays[row].data()});
        }
        place.Write(
            [&](int at) HWY_ATTR {
              F depth_m = 1.0F / Load(&block.nearness[at]);
              if constexpr (kConverts) {
                const F cosine = Load(
                    &rays[at / kBlockWidth][x - pixels.x0 + at % kBlockWidth]);
                depth_m = along_ray ? depth_m / cosine : depth_m * cosine;
              }
              const M empty = Less(Load(&block.ids[at]),
                                   SplatInt(kFirstDrawSlot << kTriangleBits));
              return AsInt(Select(empty, Splat(kFarM), Min(depth_m, kFarM)));
            },
            image_m);
      },
      image_m);
}

void WriteValid(const Tile& tile, int width, uint8_t* image) {
  ForEachBlock(
      tile, width,
      [&](const Block& block, const Place& place, int, int) HWY_ATTR {
        place.Write(
            [&](int at) HWY_ATTR {
              return Select(
                  Equal(Load(&block.ids[at]), SplatInt(kOutsideLensId)),
                  SplatInt(0), SplatInt(1));
            },
            image);
      },
      image);
}

}  // namespace

void WriteLabels(const Visibility& visibility, const Tile& tile,
                 const SlotTable& slots, const LabelImages& images) {
  if (!images.tags.empty() || !images.instances.empty() ||
      images.sightings != nullptr) {
    WriteSlotLabels(visibility, tile, slots, images);
  }
  if (!images.depth_m.empty()) {
    const bool converts = images.depth_along_ray == visibility.is_pinhole();
    (converts ? WriteDepth<true> : WriteDepth<false>)(visibility, tile,
                                                      images.depth_along_ray,
                                                      images.depth_m.data());
  }
  if (!images.valid.empty())
    WriteValid(tile, visibility.lens().width(), images.valid.data());
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(WriteLabels);
void WriteLabels(const Visibility& visibility, const Tile& tile,
                 const SlotTable& slots, const LabelImages& images) {
  HWY_DYNAMIC_DISPATCH(WriteLabels)(visibility, tile, slots, images);
}

}  // namespace roadlens::render
#endif

#include "render/post/post.h"

#include <algorithm>

#include "core/parallel.h"
#include "render/post/depth_of_field.h"
#include "render/post/exposure.h"
#include "render/post/glare.h"
#include "render/post/motion_blur.h"
#include "render/post/rain.h"
#include "render/post/rim.h"
#include "render/post/tone_curve.h"
#include "render/post/white_balance.h"

namespace roadlens::render {

namespace {

bool HasScreenEffects(const PostSettings& settings, Quality quality) {
  return settings.enable_postprocess_effects && quality != Quality::kFast;
}

// Filters read their neighbours, so what is not picture must be black.
void ClearUnseen(const Lens& lens, RgbPlanes& nits) {
  const int padding = nits.r.stride() - lens.width();
  if (padding == 0 && lens.sources().empty()) return;
  ParallelRuns(lens.height(), kBandRows, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const RgbRow row(nits, y);
      MaskOutside(lens, y, row);
      for (float* values : {row.r, row.g, row.b})
        std::fill_n(values + row.width, padding, 0.0F);
    }
  });
}

}  // namespace

bool BlursMotion(const PostSettings& settings, Quality quality) {
  return HasScreenEffects(settings, quality) &&
         settings.motion_blur_intensity > 0 &&
         settings.motion_blur_max_distortion > 0;
}

double Develop(const PostInputs& in, const PostSettings& settings,
               RgbPlanes& luminance_nits, std::span<uint8_t> rgb8) {
  const int width = in.lens.width();
  const int height = in.lens.height();
  const double metered_nits = MeterNits(luminance_nits, in.range_m, in.lens);
  const double ev100 = ChooseEv100(settings, metered_nits, in.previous_ev100,
                                   in.since_previous_s);
  const auto exposure_scale = static_cast<float>(ExposureScale(ev100));

  DrawRain(in, metered_nits, luminance_nits);
  Glare glare;
  if (HasScreenEffects(settings, in.quality)) {
    ClearUnseen(in.lens, luminance_nits);
    glare = Glare(luminance_nits, settings, exposure_scale);
    Defocus(in, settings, luminance_nits);
    SplitColors(settings, luminance_nits);
  }
  std::optional<MotionBlur> blur;
  if (in.motion != nullptr && BlursMotion(settings, in.quality))
    blur.emplace(in, settings);
  const WhiteBalance balance(settings.temp, settings.tint);
  const ToneCurve curve(settings, exposure_scale);

  // The rest runs on one row at a time, while it is in cache.
  ParallelRuns(height, kBandRows, [&](int begin, int end) {
    Plane<float> scratch = Glare::MakeScratch(width);
    RgbPlanes band;
    if (blur) {
      band = RgbPlanes(width, kBandRows);
      blur->BlurBand(luminance_nits, begin / kBandRows, band);
    }
    const size_t row_bytes = size_t{3} * width;
    for (int y = begin; y < end; ++y) {
      const RgbRow row =
          blur ? RgbRow(band, y - begin) : RgbRow(luminance_nits, y);
      glare.Add(y, row, scratch);
      if (settings.enable_postprocess_effects)
        DarkenRim(settings, height, y, row);
      FadeToMask(in.lens, settings.fade_start_rad, settings.fade_end_rad, y,
                 row);
      MaskOutside(in.lens, y, row);
      balance.Apply(row);
      curve.Encode(row, y, rgb8.subspan(y * row_bytes, row_bytes));
    }
  });
  return ev100;
}

}  // namespace roadlens::render

#ifndef ROADLENS_RENDER_SHADE_WEATHER_NOISE_H_
#define ROADLENS_RENDER_SHADE_WEATHER_NOISE_H_

#include "render/scene/texture.h"

namespace roadlens::render {

// Red is noise with evenly spread values, so that a threshold at t covers 1 - t
// of the sky or the road. Green and blue are the slopes of red along u and v,
// and alpha is other noise.
const Texture& WeatherNoise();

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_WEATHER_NOISE_H_

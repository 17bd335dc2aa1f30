#include "core/train/methods/degradation.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <utility>

#include "core/image/mat.h"
#include "core/train/synthetic/rng.h"

namespace facespace {
namespace {

// Blends `get_level(x, y)` into the crop where `get_depth(x, y)`, the distance in pixels from the
// occluder's outline, is positive. Coordinates are relative to the midpoint of the eyes.
template <typename Depth, typename Level>
void PaintOccluder(Crop& crop, float opacity, float max_chroma, Rng& rng, const Depth& get_depth,
                   const Level& get_level) {
  const float center_x = (kCropEyes[0].x + kCropEyes[1].x) / 2;
  const float edge_width_px = rng.NextUniform(0.7F, 3);
  const float noise = rng.NextBernoulli(0.5F) ? 0 : rng.NextUniform(1, 8);
  const auto blend = [&](GreyImage& plane, int index, float level, float weight) {
    if (plane.pixels.empty()) return;
    uint8_t& pixel = plane.pixels[index];
    pixel = std::lround(std::lerp(static_cast<float>(pixel), level, opacity * weight));
  };
  const auto [cb, cr] = crop.chroma.empty()
                            ? std::pair(0.0F, 0.0F)
                            : std::pair{kNeutralChroma + max_chroma * rng.NextUniform(-1, 1),
                                        kNeutralChroma + max_chroma * rng.NextUniform(-1, 1)};
  for (int row = 0; row < kCropSize.height; ++row) {
    for (int column = 0; column < kCropSize.width; ++column) {
      const float x = column - center_x;
      const float y = row - kCropEyes[0].y;
      const float coverage = std::clamp(0.5F + get_depth(x, y) / edge_width_px, 0.0F, 1.0F);
      if (coverage == 0) continue;
      const int index = row * kCropSize.width + column;
      const float level = std::clamp(get_level(x, y) + noise * rng.NextGaussian(), 0.0F, 255.0F);
      blend(crop.image, index, level, coverage);
      blend(crop.chroma.cb, index, cb, coverage);
      blend(crop.chroma.cr, index, cr, coverage);
    }
  }
  // Landmarks on an occluded face are less accurate.
  for (Point& point : *crop.landmarks) {
    point = {point.x + rng.NextGaussian(), point.y + rng.NextGaussian()};
  }
}

}  // namespace

Crop AddMask(Crop crop, int seed) {
  Rng rng{seed, 5};
  const float top = rng.NextUniform(9, 28);
  const float top_slope = rng.NextUniform(0, 0.3F);
  const float half_width = rng.NextUniform(32, 48);
  const float bottom = rng.NextUniform(68, 88);
  const float chin_slope = rng.NextUniform(0, 0.8F);
  const float level = rng.NextUniform(15, 240);
  const float pleat_contrast = rng.NextBernoulli(0.5F) ? 0 : rng.NextUniform(3, 20);
  const float pleat_frequency = rng.NextUniform(0.3F, 0.9F);
  PaintOccluder(
      crop, 1, 30, rng,
      [&](float x, float y) {
        return std::min({y - top - top_slope * std::abs(x), half_width - std::abs(x),
                         bottom - chin_slope * std::abs(x) - y});
      },
      [&](float /*x*/, float y) { return level + pleat_contrast * std::sin(pleat_frequency * y); });
  return crop;
}

Crop AddSunglasses(Crop crop, int seed) {
  Rng rng{seed, 6};
  const float half_width = rng.NextUniform(14, 23);
  const float half_height = rng.NextUniform(8, 16);
  const float center_y = rng.NextUniform(-1, 4);
  const float exponent = rng.NextUniform(2, 6);
  const float bar_half_height = rng.NextUniform(-1, 2.5F);
  const float level = rng.NextUniform(0, 45);
  const float opacity = std::min(rng.NextUniform(0.65F, 1.3F), 1.0F);
  PaintOccluder(
      crop, opacity, 5, rng,
      [&](float x, float y) {
        const float across = std::abs(std::abs(x) - kCropEyeSpacingPx / 2) / half_width;
        const float down = std::abs(y - center_y) / half_height;
        const float radius =
            std::pow(std::pow(across, exponent) + std::pow(down, exponent), 1 / exponent);
        const float bar = std::min(bar_half_height - std::abs(y + 3), 46 - std::abs(x));
        return std::max((1 - radius) * half_height, bar);
      },
      [&](float /*x*/, float /*y*/) { return level; });
  return crop;
}

Crop AddBlur(Crop crop, int seed) {
  Rng rng{seed, 7};
  const float sigma_px = rng.NextUniform(2.5F, 6);
  const float noise = rng.NextUniform(0, 3);
  const cv::Mat image = View(crop.image);
  cv::GaussianBlur(image, image, {}, sigma_px);
  for (uint8_t& pixel : crop.image.pixels) {
    pixel = std::lround(std::clamp(pixel + noise * rng.NextGaussian(), 0.0F, 255.0F));
  }
  return crop;
}

}  // namespace facespace

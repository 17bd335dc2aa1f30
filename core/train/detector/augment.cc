#include "core/train/detector/augment.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/image/mat.h"
#include "core/image/transform.h"

namespace facespace {
namespace {

// Converts a face coordinate on either axis to the nearest pixel index in the patch.
int ToPatchPixel(const StageShape& shape, float coordinate) {
  return std::clamp<int>(std::lround(coordinate * shape.face_px + (shape.patch_px - 1) / 2.0F), 0,
                         shape.patch_px - 1);
}

void AugmentOcclusion(const StageShape& shape, Rng& rng, GreyImage& patch) {
  const auto sample_position = [&] { return ToPatchPixel(shape, rng.NextUniform(-0.5F, 0.5F)); };
  const auto sample_radius = [&] {
    return static_cast<int>(shape.face_px * rng.NextUniform(0.07F, 0.25F));
  };
  const cv::Point centre{sample_position(), sample_position()};
  const cv::Size axes{sample_radius(), sample_radius()};
  const float angle = rng.NextUniform(0, 180);
  cv::ellipse(View(patch), centre, axes, angle, 0, 360, rng.NextUniform(0, 255), cv::FILLED);
}

// Returns a gain for each row or column: side lighting, with the shadow's edge near the nose.
std::vector<float> SampleShadowProfile(const StageShape& shape, float probability, Rng& rng) {
  std::vector<float> light(shape.patch_px, 1);
  if (!rng.NextBernoulli(probability)) return light;
  const float depth = rng.NextUniform(0.3F, 0.92F);
  const float edge = ToPatchPixel(shape, 0.1F * rng.NextGaussian());
  const float slope =
      std::exp(rng.NextUniform(1, 3.3F)) / shape.face_px * (rng.NextBernoulli(0.5F) ? 1 : -1);
  for (int i = 0; i < shape.patch_px; ++i) light[i] -= depth / (1 + std::exp(slope * (i - edge)));
  return light;
}

void AugmentLighting(const StageShape& shape, Rng& rng, GreyImage& patch) {
  const float gamma_term = rng.NextUniform(-0.8F, 0.8F) / 255;
  const float gain = std::exp(rng.NextBernoulli(0.15F) ? rng.NextUniform(-1.7F, 0.5F)
                                                       : 0.15F * rng.NextGaussian());
  const float haze = rng.NextBernoulli(0.15F) ? rng.NextUniform(0, 0.5F) : 0;
  const float floor = rng.NextBernoulli(0.2F) ? rng.NextUniform(0, 30) * gain : 0;
  const float noise = rng.NextBernoulli(0.2F) ? rng.NextUniform(0, 6) * gain : 0;
  const std::vector<float> across = SampleShadowProfile(shape, 0.22F, rng);
  const std::vector<float> down = SampleShadowProfile(shape, 0.06F, rng);
  uint8_t* pixel = patch.pixels.data();
  for (const float row_light : down) {
    for (const float column_light : across) {
      float level = *pixel + gamma_term * *pixel * (255 - *pixel);
      level = level * gain * row_light * column_light * (1 - haze) + 200 * haze - floor;
      if (noise > 0) level += noise * rng.NextGaussian();
      *pixel++ = cv::saturate_cast<uint8_t>(level);
    }
  }
}

// Simulates a face at the image border, beyond which a warp replicates the border pixels.
void AugmentTruncation(const StageShape& shape, Rng& rng, GreyImage& patch) {
  const bool all_sides = rng.NextBernoulli(0.6F);
  const float max_margin = rng.NextUniform(0.08F, 0.35F);
  const auto edge = [&](float side, float nearest) {
    return ToPatchPixel(shape, side * (all_sides || rng.NextBernoulli(0.35F)
                                           ? nearest + rng.NextUniform(0, max_margin)
                                           : 9));
  };
  const int left = edge(-1, all_sides ? 0.3F : 0.22F);
  const int right = edge(1, all_sides ? 0.3F : 0.22F);
  const int top = edge(-1, 0.32F);
  const int bottom = edge(1, 0.32F);
  const cv::Mat kept = View(patch)({left, top, right - left + 1, bottom - top + 1}).clone();
  cv::copyMakeBorder(kept, View(patch), top, patch.height - 1 - bottom, left,
                     patch.width - 1 - right, cv::BORDER_REPLICATE);
}

}  // namespace

void Augment(const StageShape& shape, Rng& rng, GreyImage& patch) {
  if (rng.NextBernoulli(0.12F)) AugmentOcclusion(shape, rng, patch);
  if (rng.NextBernoulli(0.2F)) {
    const int side = shape.patch_px * rng.NextUniform(std::min(0.7F, 16 / shape.face_px), 0.9F);
    patch = Resize(Resize(patch, {side, side}), {shape.patch_px, shape.patch_px});
  }
  AugmentLighting(shape, rng, patch);
  if (rng.NextBernoulli(0.25F)) AugmentTruncation(shape, rng, patch);
}

}  // namespace facespace

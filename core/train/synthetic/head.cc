#include "core/train/synthetic/head.h"

#include <cmath>

#include "core/train/synthetic/rng.h"

namespace facespace {
namespace {

// A smooth bump function with peak 1 and elliptical support of the given semi-axes.
float Bump(float x, float y, float half_width, float half_height) {
  if (std::abs(x) >= half_width || std::abs(y) >= half_height) return 0;
  const float u = x / half_width;
  const float v = y / half_height;
  const float falloff = std::max(0.F, 1 - u * u - v * v);
  return falloff * falloff * falloff;
}

// `x` is the lateral and `y` the downward offset from the eye's center.
float PaintEye(const Head& head, float albedo, float x, float y, float pixel) {
  const float relative_x = x / head.eye_half_width;
  const float brow_y = -head.brow_rise + head.brow_slope * x + 0.45F * relative_x * relative_x;
  const float brow =
      std::min(head.brow_half_height * (1 - 0.25F * relative_x) - std::abs(y - brow_y),
               head.eye_half_width + 0.9F - std::abs(x - 0.2F));
  albedo = Blend(albedo, 0.45F * head.hair + 0.05F, 0.9F * Coverage(brow, pixel + 0.35F));
  albedo *= 1 - 0.3F * Bump(x + 0.4F, y + 0.3F, 5.5F, 3.6F);

  const float opening = head.eye_half_height * (1 - relative_x * relative_x);
  if (opening > -0.5F && std::abs(y) < head.eye_half_height + 0.5F + pixel) {
    const float radius = std::sqrt(x * x + (y + 0.15F) * (y + 0.15F));
    float eyeball = Blend(0.55F + 0.3F * head.skin, head.iris, Coverage(1.15F - radius, pixel));
    eyeball = Blend(eyeball, 0.03F, Coverage(0.5F - radius, pixel));
    albedo = Blend(albedo, 0.08F, Coverage(opening + 0.22F - std::abs(y + 0.2F), pixel));
    albedo = Blend(albedo, eyeball, Coverage(0.9F * opening - std::abs(y), pixel));
  }
  if (!head.glasses) return albedo;
  const float lens = GetEllipseDepth(x, y - 0.3F, head.eye_x - 1.1F, 3);
  const float bar = std::min(0.3F - std::abs(y + 0.6F), -lens);
  albedo *= 1 - 0.2F * Coverage(lens, pixel);
  return Blend(albedo, 0.04F, Coverage(std::max(0.38F - std::abs(lens), bar), pixel));
}

float PaintMouth(const Head& head, float albedo, float x, float y, float pixel) {
  const float relative_x = x / head.mouth_half_width;
  const float falloff = 1 - relative_x * relative_x;
  const float below = y - head.smile * (falloff - 0.5F);
  const float lips = head.lip_half_height * falloff - std::abs(below - 0.15F);
  albedo = Blend(albedo, head.skin * (below < 0 ? 0.52F : 0.66F), Coverage(lips, pixel + 0.2F));
  return Blend(albedo, 0.1F, Coverage(std::min(0.2F - std::abs(below), 2 * falloff), pixel));
}

}  // namespace

Head MakeHead(int person, const RenderParams& shot) {
  Rng rng{1, person};
  Rng jitter{2, person, shot.take};
  Head head{};
  head.half_width = rng.NextUniform(12.3F, 15.5F);
  head.half_height = rng.NextUniform(17, 20.5F);
  head.half_depth = 12;
  head.jaw_taper = rng.NextUniform(-0.08F, 0.22F);
  head.eye_x = head.half_width * rng.NextUniform(0.37F, 0.47F) + jitter.NextUniform(-0.15F, 0.15F);
  head.eye_y = rng.NextUniform(-4.2F, -1.2F) + jitter.NextUniform(-0.25F, 0.25F);
  head.eye_half_width = rng.NextUniform(2.2F, 3);
  head.eye_half_height = rng.NextUniform(0.85F, 1.35F) * jitter.NextUniform(0.92F, 1.05F);
  head.iris = rng.NextUniform(0.06F, 0.3F);
  head.brow_rise = rng.NextUniform(2.7F, 4) + jitter.NextUniform(-0.2F, 0.2F);
  head.brow_half_height = rng.NextUniform(0.35F, 0.85F);
  head.brow_slope = rng.NextUniform(-0.16F, 0.08F);
  head.nose_y = head.eye_y + rng.NextUniform(6.5F, 8.8F);
  head.nose_height = rng.NextUniform(2.8F, 5);
  head.nose_half_width = rng.NextUniform(1.9F, 3);
  head.mouth_x = jitter.NextUniform(-0.25F, 0.25F);
  head.mouth_y = head.nose_y + rng.NextUniform(3.6F, 5) + jitter.NextUniform(-0.25F, 0.25F);
  head.mouth_half_width = rng.NextUniform(3.6F, 5.6F) + 0.4F * shot.smile;
  head.lip_half_height = rng.NextUniform(0.8F, 1.6F);
  head.smile = rng.NextUniform(0, 0.6F) + shot.smile;
  head.cheek_height = rng.NextUniform(0.2F, 1.4F);
  head.skin = rng.NextUniform(0.5F, 0.95F);
  head.hair = rng.NextBernoulli(0.7F) ? rng.NextUniform(0.07F, 0.25F) : rng.NextUniform(0.3F, 0.6F);
  head.shirt = rng.NextUniform(0.1F, 0.9F);
  const bool long_hair = rng.NextBernoulli(0.45F);
  head.beard = !long_hair && rng.NextBernoulli(0.4F) ? rng.NextUniform(0.35F, 0.85F) : 0;
  head.hairline_y = head.eye_y - rng.NextUniform(7.5F, 12);
  head.parting = rng.NextUniform(-7, 7);
  head.hair_depth = rng.NextUniform(0.6F, 2) + (long_hair ? 1.2F : 0);
  head.hair_end_y = long_hair ? rng.NextUniform(10, 26) : head.eye_y;
  head.glasses = shot.glasses;
  head.bare = shot.bare;
  return head;
}

Section GetSection(const Head& head, float y) {
  const float relative_y = y / head.half_height;
  const float radius_scale = std::sqrt(std::max(0.F, 1 - relative_y * relative_y));
  const float jaw = std::max(0.F, relative_y);
  return {head.half_width * radius_scale * (1 - head.jaw_taper * jaw * jaw),
          head.half_depth * radius_scale};
}

float GetRelief(const Head& head, float x, float y) {
  const float side = std::abs(x);
  const float below_tip = y - (head.nose_y - 1.6F);
  const float nose_extent = below_tip < 0 ? head.nose_y - head.eye_y + 4 : 3;
  return head.nose_height * Bump(x, below_tip, 1.6F * head.nose_half_width, nose_extent) +
         0.9F * Bump(side - 0.75F * head.nose_half_width, below_tip - 0.6F, 1.9F, 1.9F) -
         1.1F * Bump(side - head.eye_x + 0.6F, y - head.eye_y + 0.3F, 6, 4.2F) +
         head.cheek_height * Bump(side - head.eye_x - 1, below_tip, 6.5F, 6.5F) +
         0.9F * Bump(x, y - head.mouth_y, head.mouth_half_width + 3, 3.6F) +
         1.2F * Bump(x, y - 0.8F * head.half_height, 7, 5);
}

float GetHairAlbedo(const Head& head, float x, float y) {
  const float strand = 9 * (x - head.parting) / (y + head.half_height + 9);
  return head.hair * (1 + 0.1F * std::sin(5 * strand) + 0.07F * std::sin(11.3F * strand));
}

float GetAlbedo(const Head& head, float x, float y, bool front, float pixel) {
  float albedo = head.skin;
  const float side = std::abs(x);
  if (front && y > head.nose_y - 4 && head.beard > 0 && !head.bare) {
    const float top = head.nose_y + 1.2F + 1.2F * Bump(side - 6, 0, 5, 1) - 0.015F * x * x;
    albedo = Blend(albedo, 0.8F * head.hair, head.beard * Coverage(y - top, pixel + 1.6F));
  }
  if (front && std::abs(y - head.eye_y + 1) < 6) {
    albedo = PaintEye(head, albedo, side - head.eye_x, y - head.eye_y, pixel);
  }
  if (front && std::abs(y - head.mouth_y) < 3.5F && side < head.mouth_half_width + 2) {
    albedo = PaintMouth(head, albedo, x - head.mouth_x, y - head.mouth_y, pixel);
  }
  if (front) {
    albedo *= 1 - 0.7F * Bump(side - 0.5F * head.nose_half_width, y - head.nose_y + 0.3F, 1.5F, 1);
  }
  if (head.bare) return albedo;
  const float lateral = front ? x * x / (head.half_width * head.half_width) : 1.2F;
  const float hairline = head.hairline_y + 0.16F * std::abs(x - head.parting) +
                         (head.hair_end_y > 0 ? 13.F : 9.F) * lateral * lateral;
  const float hair = Coverage(hairline - y, pixel + 0.5F + 2 * lateral);
  return hair > 0 ? Blend(albedo, GetHairAlbedo(head, x, y), hair) : albedo;
}

std::array<Point, 7> GetHeadLandmarks(const Head& head) {
  const float outer = head.eye_x + head.eye_half_width;
  const float inner = head.eye_x - head.eye_half_width;
  const float corner_y = head.mouth_y - 0.5F * head.smile;
  return {{{-outer, head.eye_y},
           {-inner, head.eye_y},
           {inner, head.eye_y},
           {outer, head.eye_y},
           {0, head.nose_y},
           {head.mouth_x - head.mouth_half_width, corner_y},
           {head.mouth_x + head.mouth_half_width, corner_y}}};
}

float GetEllipseDepth(float x, float y, float half_width, float half_height) {
  const float u = x / half_width;
  const float v = y / half_height;
  const float radius = std::sqrt(u * u + v * v);
  const float gradient_norm =
      std::sqrt(u * u / (half_width * half_width) + v * v / (half_height * half_height) + 1e-12F);
  return radius < 0.01F ? half_width : (1 - radius) * radius / gradient_norm;
}

}  // namespace facespace

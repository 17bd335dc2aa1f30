#include <algorithm>
#include <cmath>
#include <vector>

#include "core/train/synthetic/head.h"
#include "core/train/synthetic/render.h"
#include "core/train/synthetic/rng.h"

namespace facespace {
namespace {

// Adds one octave of value noise with a lattice spacing of `cell` pixels.
void AddValueNoise(Rng& rng, float cell, float amplitude, Size size, std::vector<float>& values) {
  const int columns = static_cast<int>(size.width / cell) + 2;
  std::vector<float> knots(columns * (static_cast<size_t>(size.height / cell) + 2));
  for (float& knot : knots) knot = rng.NextUniform(-amplitude, amplitude);
  const auto smoothstep = [](float t) { return t * t * (3 - 2 * t); };
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const int column = static_cast<int>(x / cell);
      const int row = static_cast<int>(y / cell);
      const float* knot = &knots[row * columns + column];
      const float weight_x = smoothstep(x / cell - column);
      values[y * size.width + x] +=
          Blend(Blend(knot[0], knot[1], weight_x),
                Blend(knot[columns], knot[columns + 1], weight_x), smoothstep(y / cell - row));
    }
  }
}

// Adds stripes, or a checkerboard if `crossed`.
void AddWaves(Rng& rng, bool crossed, Size size, std::vector<float>& values) {
  const float angle = rng.NextUniform(0, 3.14F);
  const float frequency = rng.NextUniform(15, 60) / std::min(size.width, size.height);
  const float u = frequency * std::cos(angle);
  const float v = frequency * std::sin(angle);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const float wave = std::sin(u * x + v * y) * (crossed ? 5 * std::sin(u * y - v * x) : 1);
      values[y * size.width + x] += 0.28F * std::clamp(wave, -1.F, 1.F);
    }
  }
}

// Adds occluding ellipses and rectangles, largest first (a dead leaves model).
void AddShapes(Rng& rng, Size size, std::vector<float>& values) {
  for (int shape = 0; shape < 80; ++shape) {
    const float max_extent = std::min(size.width, size.height) / (1.5F + 0.3F * shape);
    const Point centre{rng.NextUniform(0, size.width), rng.NextUniform(0, size.height)};
    const Point half{max_extent * rng.NextUniform(0.3F, 1), max_extent * rng.NextUniform(0.3F, 1)};
    const float grey = rng.NextUniform(0.05F, 0.95F);
    const bool is_ellipse = rng.NextBernoulli(0.5F);
    for (int y = std::max<int>(0, centre.y - half.y);
         y < std::min<int>(size.height, centre.y + half.y + 1); ++y) {
      for (int x = std::max<int>(0, centre.x - half.x);
           x < std::min<int>(size.width, centre.x + half.x + 1); ++x) {
        const float depth =
            is_ellipse ? GetEllipseDepth(x - centre.x, y - centre.y, half.x, half.y) : 1;
        float& value = values[y * size.width + x];
        value = Blend(value, grey, Coverage(depth, 1));
      }
    }
  }
}

}  // namespace

GreyImage RenderPattern(int seed, Size size) {
  Rng rng{5, seed};
  std::vector<float> values(static_cast<size_t>(size.width) * size.height, 0.5F);
  const unsigned kind = static_cast<unsigned>(seed) % 4;
  if (kind == 1 || kind == 2) AddWaves(rng, kind == 2, size, values);
  if (kind == 3) AddShapes(rng, size, values);
  float cell = std::min(size.width, size.height) * rng.NextUniform(0.2F, 0.5F);
  float amplitude = kind == 0 ? 0.35F : 0.1F;
  while (cell >= 1) {
    AddValueNoise(rng, cell, amplitude, size, values);
    cell /= 2;
    amplitude *= 0.6F;
  }
  GreyImage image{size.width, size.height, std::vector<uint8_t>(values.size())};
  std::ranges::transform(values, image.pixels.begin(),
                         [](float value) { return 255 * std::clamp(value, 0.F, 1.F); });
  return image;
}

}  // namespace facespace

// Scalar loops, which the compiler vectorises once for each of Highway's targets.

#include "core/features/bins.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/features/log_table.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/bins.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace facespace::HWY_NAMESPACE {

HWY_INLINE float ClampToPositive(float value) { return value > 0 ? value : 0; }
HWY_INLINE float Minimum(float a, float b) { return a < b ? a : b; }

// Sums five rows with Gaussian weights of standard deviation 0.7.
void BlurRows(const std::array<const float*, 5>& rows, int count, float* __restrict out) {
  const auto [a, b, c, d, e] = rows;
  for (int i = 0; i < count; ++i) {
    out[i] = 0.00962006F * (a[i] + e[i]) + 0.20542370F * (b[i] + d[i]) + 0.56991249F * c[i];
  }
}

void AccumulatePixelBins(const float* middle, int width, float lower_weight,
                         float* __restrict upper, float* __restrict lower) {
  const float* const above = middle - (width + 2);
  const float* const below = middle + (width + 2);
  const int length = GetPlaneLength(width);
#pragma GCC ivdep
  for (int x = 0; x < length; ++x) {
    const auto bin = [&](int index, float value) HWY_ATTR {
      upper[index * length + x] += (1 - lower_weight) * value;
      lower[index * length + x] += lower_weight * value;
    };
    // A gradient is the sum of two vectors along the nearest directions, which needs no angle.
    const float right = middle[x + 1] - middle[x - 1];
    const float down = below[x] - above[x];
    constexpr float kDiagonal = std::numbers::sqrt2_v<float>;
    bin(0, ClampToPositive(right - std::abs(down)));
    bin(1, ClampToPositive(Minimum(right, down)) * kDiagonal);
    bin(2, ClampToPositive(down - std::abs(right)));
    bin(3, ClampToPositive(Minimum(-right, down)) * kDiagonal);
    bin(4, ClampToPositive(-right - std::abs(down)));
    bin(5, ClampToPositive(Minimum(-right, -down)) * kDiagonal);
    bin(6, ClampToPositive(-down - std::abs(right)));
    bin(7, ClampToPositive(Minimum(right, -down)) * kDiagonal);

    // The Hessian's eigenvalues are mean + spread and mean - spread. The first lies at half the
    // angle of (stretch, shear), and the second at right angles to it.
    const float across = middle[x + 1] + middle[x - 1] - 2 * middle[x];
    const float along = below[x] + above[x] - 2 * middle[x];
    const float shear = (below[x + 1] + above[x - 1] - above[x + 1] - below[x - 1]) / 4;
    const float stretch = (across - along) / 2;
    const float mean = (across + along) / 2;
    const float spread = std::sqrt(stretch * stretch + shear * shear);
    // Where the curvature is isotropic, each orientation gets a quarter of it.
    constexpr float kIsotropicWeight = 2e-4F;
    const float scale = 1 / (std::abs(stretch) + std::abs(shear) + 4 * kIsotropicWeight);
    const auto add = [&](int line, float alignment) HWY_ATTR {
      const float first = (ClampToPositive(alignment) + kIsotropicWeight) * scale;
      const float second = (ClampToPositive(-alignment) + kIsotropicWeight) * scale;
      bin(8 + line,
          ClampToPositive(mean + spread) * first + ClampToPositive(mean - spread) * second);
      bin(12 + line,
          ClampToPositive(-mean - spread) * first + ClampToPositive(spread - mean) * second);
    };
    add(0, stretch);
    add(1, shear);
    add(2, -stretch);
    add(3, -shear);
  }
}

}  // namespace facespace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace facespace {
namespace {

HWY_EXPORT(BlurRows);
HWY_EXPORT(AccumulatePixelBins);

// Reflects `index` about 0 and `length` - 1.
int Reflect(int index, int length) {
  const int mirrored = index < length ? std::abs(index) : 2 * (length - 1) - index;
  return std::max(0, std::min(mirrored, length - 1));
}

}  // namespace

// OpenCV's filters take longer to set up than this takes on a face.
std::vector<float> ComputeSmoothedLogImage(const GreyImage& image, float black_level) {
  const int width = image.width, height = image.height;
  const LogTable logarithm = MakeLogTable(black_level);
  std::vector<float> line(width + 4), across(image.pixels.size());
  float* const run = line.data();
  for (int y = 0; y < height; ++y) {
    const uint8_t* const pixels = &image.pixels[y * width];
    for (int x = 0; x < width; ++x) run[x + 2] = logarithm[pixels[x]];
    for (const int x : {-2, -1, width, width + 1}) run[x + 2] = run[Reflect(x, width) + 2];
    HWY_DYNAMIC_DISPATCH(BlurRows)({run, run + 1, run + 2, run + 3, run + 4}, width,
                                   &across[y * width]);
  }
  std::vector<float> smoothed((width + 2) * (height + 2) + GetPlaneLength(width) - width);
  for (int y = -1; y <= height; ++y) {
    const auto row = [&](int offset) {
      return &across[Reflect(std::clamp(y, 0, height - 1) + offset, height) * width];
    };
    float* const out = &smoothed[(y + 1) * (width + 2) + 1];
    HWY_DYNAMIC_DISPATCH(BlurRows)({row(-2), row(-1), row(0), row(1), row(2)}, width, out);
    out[-1] = out[0];
    out[width] = out[width - 1];
  }
  return smoothed;
}

void AccumulateRowBins(const float* row, int width, float lower_weight, float* upper,
                       float* lower) {
  HWY_DYNAMIC_DISPATCH(AccumulatePixelBins)(row, width, lower_weight, upper, lower);
}

}  // namespace facespace
#endif  // HWY_ONCE

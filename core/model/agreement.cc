#include "core/model/agreement.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/parallel.h"
#include "core/image/transform.h"
#include "core/locate/find_faces.h"

namespace facespace {
namespace {

double ComputeCosine(const std::vector<float>& a, const std::vector<float>& b) {
  const auto dot = [](const std::vector<float>& x, const std::vector<float>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const double lengths = std::sqrt(dot(a, a) * dot(b, b));
  return lengths > 0 ? dot(a, b) / lengths : 0;
}

// Blends `crop` into `blurred` around one cell. The blend is gradual, since an edge is a feature.
Crop OccludeCell(Crop crop, const GreyImage& blurred, int column, int row) {
  const auto fade = [](int pixel, int length, int cell, int cells) {
    return std::clamp(2 - 2 * std::abs((pixel + 0.5F) * cells / length - cell - 0.5F), 0.0F, 1.0F);
  };
  for (int y = 0; y < blurred.height; ++y) {
    const float down = fade(y, blurred.height, row, kAgreementSize.height);
    for (int x = 0; down > 0 && x < blurred.width; ++x) {
      const int i = y * blurred.width + x;
      const float weight = down * fade(x, blurred.width, column, kAgreementSize.width);
      crop.image.pixels[i] =
          std::lround(std::lerp(crop.image.pixels[i], blurred.pixels[i], weight));
    }
  }
  return crop;
}

}  // namespace

GreyImage ComputeAgreementMap(const Model& model, const Crop& first, const Crop& second) {
  // Fix the landmarks first, or a model that detects them would find new ones for each occlusion.
  const Crop crops[] = {EnsureLandmarks(first), EnsureLandmarks(second)};
  const std::vector<float> weights[] = {model.Project(crops[0]).weights,
                                        model.Project(crops[1]).weights};
  const double similarity = ComputeCosine(weights[0], weights[1]);
  std::vector<double> losses(kAgreementSize.width * kAgreementSize.height);
  for (int side = 0; side < 2; ++side) {
    const GreyImage& image = crops[side].image;
    const GreyImage blurred = Resize(Resize(image, {4, 5}), {image.width, image.height});
    ParallelFor(losses.size(), [&](size_t i) {
      const Crop occluded =
          OccludeCell(crops[side], blurred, i % kAgreementSize.width, i / kAgreementSize.width);
      losses[i] += similarity - ComputeCosine(model.Project(occluded).weights, weights[1 - side]);
    });
  }
  const auto [min_loss, max_loss] = std::ranges::minmax(losses);
  const double max_magnitude = std::max({max_loss, -min_loss, 1e-6});
  GreyImage map = MakeBlankImage(kAgreementSize);
  for (size_t i = 0; i < losses.size(); ++i)
    map.pixels[i] = std::lround(128 + 127 * losses[i] / max_magnitude);
  return map;
}

}  // namespace facespace

#include "core/tools/scan/correlator.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/parallel.h"
#include "core/tools/scan/shading.h"

namespace facespace {
namespace {

// In squared grey levels. Normalizing a window with less variance only amplifies rounding error.
constexpr float kBlankVariance = 0.5F;

int GetTileSide(int window_side) { return cv::getOptimalDFTSize(std::max(128, 2 * window_side)); }

}  // namespace

Correlator::Correlator(const FaceSpace& space, ScanCost cost)
    : window_(space.size.width, space.size.height),
      tile_(GetTileSide(window_.width), GetTileSide(window_.height)),
      normalization_(space.normalization) {
  const cv::Mat mean = cv::Mat(space.mean).reshape(1, window_.height);
  mask_ = MakeKernel(MakePixelMask(space), mean);
  mean_ = MakeKernel(mean, mean);
  if (cost == ScanCost::kTemplate) return;

  const cv::Mat basis = cv::Mat(space.basis);
  for (int i = 0; i < space.components(); ++i) {
    const cv::Mat eigenface = basis.rowRange(i * window_.area(), (i + 1) * window_.area());
    eigenfaces_.push_back(MakeKernel(eigenface.reshape(1, window_.height), mean));
    eigenfaces_.back().weight = -1;
  }
  if (cost == ScanCost::kDistance) return;

  // Moghaddam and Pentland 1995, equation 11.
  const float residual_variance = space.residual_variance;
  energy_weight_ = 0.5F / residual_variance;
  offset_ =
      0.5F * mask_.sum * std::log(2 * std::numbers::pi * residual_variance) - std::log(space.prior);
  for (int i = 0; i < space.components(); ++i) {
    const float variance = std::max(space.eigenvalues[i], residual_variance);
    eigenfaces_[i].weight = 0.5F / variance - energy_weight_;
    offset_ += 0.5F * std::log(variance / residual_variance);
  }
}

Correlator::Kernel Correlator::MakeKernel(const cv::Mat& image, const cv::Mat& mean) const {
  return {ComputeSpectrum(image), static_cast<float>(cv::sum(image)[0]),
          static_cast<float>(image.dot(mean))};
}

cv::Mat Correlator::ComputeSpectrum(const cv::Mat& image) const {
  cv::Mat padded = cv::Mat::zeros(tile_, CV_32F);
  image.copyTo(padded({{0, 0}, image.size()}));
  cv::dft(padded, padded, 0, image.rows);
  return padded;
}

void Correlator::ComputeTileCosts(const cv::Mat& tile, cv::Mat costs) const {
  const auto correlate = [&](const cv::Mat& spectrum, const Kernel& kernel) {
    cv::Mat product;
    cv::mulSpectrums(spectrum, kernel.spectrum, product, 0, true);
    cv::idft(product, product, cv::DFT_SCALE | cv::DFT_REAL_OUTPUT, costs.rows);
    return product({{0, 0}, costs.size()});
  };
  // Subtracting the mean keeps the sums of squares accurate.
  const double level = cv::mean(tile)[0];
  const cv::Mat centred = tile - level;
  const cv::Mat spectrum = ComputeSpectrum(centred);
  const cv::Mat sums = correlate(spectrum, mask_);
  const float count = mask_.sum;

  // The normalised window is gain * (centred - shift).
  cv::Mat shift(costs.size(), CV_32F, -level);
  if (normalization_ == Normalization::kZscore) shift = sums / count;
  const cv::Mat squares =
      correlate(ComputeSpectrum(centred.mul(centred)), mask_) + shift.mul(count * shift - 2 * sums);
  cv::Mat gain = cv::Mat::ones(costs.size(), CV_32F);
  if (normalization_ != Normalization::kNone) {
    const float length = normalization_ == Normalization::kZscore ? count : 1;
    cv::sqrt(length / cv::max(squares, kBlankVariance * count), gain);
  }
  const auto dot = [&](const Kernel& kernel) {
    cv::Mat dots = correlate(spectrum, kernel);
    cv::scaleAdd(shift, -kernel.sum, dots, dots);
    cv::multiply(dots, gain, dots);
    return dots;
  };

  const cv::Mat energy = squares.mul(gain.mul(gain)) - 2 * dot(mean_) + mean_.dot_mean;
  energy.convertTo(costs, CV_32F, energy_weight_, offset_);
  for (const Kernel& eigenface : eigenfaces_) {
    cv::Mat coordinate = dot(eigenface);
    coordinate -= eigenface.dot_mean;
    cv::multiply(coordinate, coordinate, coordinate);
    cv::scaleAdd(coordinate, eigenface.weight, costs, costs);
  }
  if (normalization_ != Normalization::kNone) {
    costs.setTo(kNoWindow, squares < kBlankVariance * count);
  }
}

cv::Mat Correlator::ComputeCosts(const cv::Mat& scene) const {
  const cv::Size margin = window_ - cv::Size(1, 1);
  const cv::Size step = tile_ - margin;
  cv::Mat costs(scene.size() - margin, CV_32F);
  std::vector<cv::Rect> parts;
  for (int y = 0; y < costs.rows; y += step.height) {
    for (int x = 0; x < costs.cols; x += step.width) {
      parts.push_back(cv::Rect({x, y}, step) & cv::Rect({0, 0}, costs.size()));
    }
  }
  ParallelFor(parts.size(),
              [&](size_t i) { ComputeTileCosts(scene(parts[i] + margin), costs(parts[i])); });
  return costs;
}

}  // namespace facespace

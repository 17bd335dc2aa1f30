#include "core/tools/scan/shading.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/features/pixels.h"

namespace facespace {
namespace {

constexpr double kWindowPixels = 1000;
constexpr double kShadingSigmaPx = 2.5;
constexpr int kMaxSourceComponents = 100;
constexpr int kScannedComponents = 10;

cv::Mat Blur(const cv::Mat& image, cv::BorderTypes border) {
  cv::Mat blurred;
  cv::GaussianBlur(image, blurred, {}, kShadingSigmaPx, kShadingSigmaPx, border);
  return blurred;
}

// The linear map from a face space's pixels to those of its high-pass filtered form.
class WindowFilter {
 public:
  WindowFilter(const FaceSpace& from, const FaceSpace& to)
      : rows_(from.size.height), mask_(MakePixelMask(to)) {
    cv::resize(MakePixelMask(from), coverage_, mask_.size(), 0, 0, cv::INTER_AREA);
    local_coverage_ = cv::max(Blur(coverage_, cv::BORDER_CONSTANT), 1e-6);
    coverage_ = cv::max(coverage_, 1e-6);
  }

  // Returns a row vector.
  cv::Mat operator()(std::span<const float> pixels) const {
    cv::Mat small;
    cv::resize(cv::Mat(std::vector(pixels.begin(), pixels.end()), true).reshape(1, rows_), small,
               mask_.size(), 0, 0, cv::INTER_AREA);
    const cv::Mat detail = small / coverage_ - Blur(small, cv::BORDER_CONSTANT) / local_coverage_;
    return cv::Mat(mask_.mul(detail - detail.dot(mask_) / count())).reshape(1, 1);
  }

  double count() const { return cv::sum(mask_)[0]; }

 private:
  int rows_;
  cv::Mat mask_;
  cv::Mat coverage_;  // Fraction of each pixel that is inside the source space's mask.
  cv::Mat local_coverage_;
};

}  // namespace

cv::Mat MakePixelMask(const FaceSpace& space) {
  cv::Mat mask = cv::Mat::ones(space.size.height, space.size.width, CV_32F);
  for (int y = 0; space.mask && y < mask.rows; ++y) {
    for (int x = 0; x < mask.cols; ++x) mask.at<float>(y, x) = IsInEllipse(space.size, x, y);
  }
  return mask;
}

cv::Mat RemoveShading(const cv::Mat& image) { return image - Blur(image, cv::BORDER_REFLECT); }

FaceSpace RemoveShading(const FaceSpace& space) {
  const double shrink = std::min(1.0, std::sqrt(kWindowPixels / space.mean.size()));
  const auto shrunk = [&](int side) { return std::max<int>(1, std::lround(side * shrink)); };
  FaceSpace scanned;
  scanned.name = space.name;
  scanned.size = {shrunk(space.size.width), shrunk(space.size.height)};
  scanned.normalization = Normalization::kZscore;
  scanned.mask = space.mask || !space.feature;
  scanned.prior = space.prior;
  const WindowFilter filter(space, scanned);

  // The covariance is axes' * axes plus a residual, whose high frequencies pass the filter.
  const cv::Mat mean = filter(space.mean);
  cv::Mat axes = cv::Mat::zeros(1, mean.cols, CV_32F);
  const double source_pixels = cv::sum(MakePixelMask(space))[0];
  double source_residual =
      space.residual_variance * std::max(1.0, source_pixels - space.components());
  for (int i = 0; i < space.components(); ++i) {
    if (i < kMaxSourceComponents) {
      axes.push_back(cv::Mat(filter(space.eigenface(i)) * std::sqrt(space.eigenvalues[i])));
    } else {
      source_residual += space.eigenvalues[i];
    }
  }
  const double variance = axes.dot(axes) + source_residual * filter.count() / source_pixels;
  const double gain = filter.count() / (mean.dot(mean) + variance);
  scanned.mean = cv::Mat(mean * std::sqrt(gain));
  scanned.total_variance = gain * variance;

  cv::Mat values;
  cv::Mat vectors;
  cv::eigen(axes * axes.t(), values, vectors);
  double residual = scanned.total_variance;
  for (int i = 0; i < std::min(kScannedComponents, values.rows); ++i) {
    const float value = values.at<float>(i);
    if (!(value > 1e-4 * variance)) break;
    const std::vector<float> eigenface = cv::Mat(vectors.row(i) * axes / std::sqrt(value));
    scanned.basis.append_range(eigenface);
    scanned.eigenvalues.push_back(gain * value);
    residual -= gain * value;
  }
  scanned.residual_variance =
      std::max(1e-3, residual / std::max(1.0, filter.count() - scanned.components()));
  return scanned;
}

}  // namespace facespace

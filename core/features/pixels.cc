#include "core/features/pixels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/features/log_table.h"
#include "core/image/mat.h"

namespace facespace {
namespace {

cv::Mat MakeEllipseMask(Size size) {
  cv::Mat1b mask(size.height, size.width);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) mask(y, x) = IsInEllipse(size, x, y);
  }
  return mask;
}

// Maps each level to 255 * (darker pixels + half the pixels of that level) / all pixels.
void Equalize(const GreyImage& image, const cv::Mat& mask, cv::Mat& values) {
  std::array<int, 256> counts{};
  int total = 0;
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    if (!mask.empty() && mask.data[i] == 0) continue;
    ++counts[image.pixels[i]];
    ++total;
  }
  cv::Mat1f levels(1, 256);
  for (int level = 0, darker = 0; level < 256; darker += counts[level++]) {
    levels(level) = 255 * (darker + counts[level] / 2.0F) / total;
  }
  cv::LUT(View(image), levels, values);
}

// A difference of Gaussians on the log image removes smooth illumination. Dividing by the local
// magnitude then keeps shadow edges from dominating the facial features.
void ComputeLocalContrast(const GreyImage& image, cv::Mat& values) {
  cv::Mat fine;
  cv::Mat coarse;
  cv::LUT(View(image), MakeLogTable(4), values);
  cv::GaussianBlur(values, fine, {5, 5}, 0.7);
  cv::GaussianBlur(values, coarse, {9, 9}, 1.5);
  fine -= coarse;
  cv::GaussianBlur(cv::abs(fine), coarse, {9, 9}, 2);
  cv::divide(fine, coarse + 0.004, values);
}

void Standardize(const cv::Mat& mask, cv::Mat& values) {
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(values, mean, deviation, mask);
  const double scale = deviation[0] > 1e-3 ? 1 / deviation[0] : 0;
  values.convertTo(values, CV_32F, scale, -mean[0] * scale);
}

}  // namespace

bool IsInEllipse(Size size, int x, int y) {
  const float u = (2 * x + 1.0F) / size.width - 1;
  const float v = (2 * y + 1.0F) / size.height - 1;
  return u * u + v * v <= 1;
}

void NormalizePixels(const GreyImage& image, Normalization normalization, bool mask,
                     std::span<float> out) {
  cv::Mat values(image.height, image.width, CV_32F, out.data());
  const cv::Mat inside = mask ? MakeEllipseMask({image.width, image.height}) : cv::Mat();
  if (normalization == Normalization::kEqualize) {
    Equalize(image, inside, values);
  } else if (normalization == Normalization::kLighting) {
    ComputeLocalContrast(image, values);
  } else {
    View(image).convertTo(values, CV_32F);
  }
  if (normalization == Normalization::kZscore || normalization == Normalization::kLighting) {
    Standardize(inside, values);
  }
  if (mask) values.setTo(0, inside == 0);
  if (normalization == Normalization::kUnit) cv::normalize(values, values);
}

}  // namespace facespace

#include "core/locate/quality.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/image/mat.h"
#include "core/image/transform.h"
#include "core/locate/similarity_transform.h"

namespace facespace {
namespace {

constexpr float kMinEyeSpacingPx = 22;
constexpr int kMinAlignedSidePx = 24;
constexpr double kMinBrightness = 45;
constexpr double kMinSharpness = 0.18;
constexpr float kMaxNoseOffset = 0.22F;  // From the eyes' midpoint, in eye spacings.
constexpr double kMaxOutsideFraction = 0.16;

// Returns the eyes, nose and mouth, without hair or background.
GreyImage CropInnerFace(const Crop& crop) {
  const bool is_photo_crop =
      crop.landmarks && Size{crop.image.width, crop.image.height} == kCropSize;
  if (is_photo_crop) return CropImage(crop.image, {30, 56, 68, 76});
  constexpr double kSide = 80;
  const double scale = std::min(kSide / std::min(crop.image.width, crop.image.height), 1.0);
  return Resize(crop.image, {std::max(cvRound(crop.image.width * scale), 1),
                             std::max(cvRound(crop.image.height * scale), 1)});
}

// Returns |second difference at step kFine| / |second difference at step kCoarse|. It takes the
// lower of the two axes, since motion blurs only one, and smooths first to suppress noise.
double ComputeCurvatureRatio(const cv::Mat& face) {
  constexpr int kFine = 2;
  constexpr int kCoarse = 6;
  if (std::min(face.cols, face.rows) <= 2 * kCoarse) return 1;
  cv::Mat smooth;
  cv::Mat around;
  face.convertTo(smooth, CV_32F);
  cv::GaussianBlur(smooth, smooth, {5, 5}, 1);
  const auto along = [&](cv::Point axis) {
    const cv::Rect middle(axis * kCoarse, cv::Point(smooth.size()) - axis * kCoarse);
    const auto curvature = [&](int step) {
      cv::addWeighted(smooth(middle - axis * step), 0.5, smooth(middle + axis * step), 0.5, 0,
                      around);
      return 2 * cv::norm(around, smooth(middle));
    };
    return curvature(kFine) / std::max(curvature(kCoarse), 1.0);
  };
  return std::min(along({1, 0}), along({0, 1}));
}

bool IsTooSmall(const FoundFace& face) {
  if (!face.landmarks) return std::min(face.box.width, face.box.height) < kMinAlignedSidePx;
  const auto [left, right] = GetEyeCentres(*face.landmarks);
  return std::abs(ToComplex(right) - ToComplex(left)) < kMinEyeSpacingPx;
}

bool IsTurnedAway(const Crop& crop) {
  const float middle = (kCropEyes[0].x + kCropEyes[1].x) / 2;
  return crop.landmarks &&
         std::abs((*crop.landmarks)[4].x - middle) > kMaxNoseOffset * kCropEyeSpacingPx;
}

// Tests a grid that spans the face from the brows to the chin and from cheek to cheek.
bool IsCutOff(const FoundFace& face, Size image_size) {
  if (!face.landmarks) return false;
  constexpr int kGridSide = 7;
  const auto [left, right] = GetEyeCentres(*face.landmarks);
  const Complex midpoint = (ToComplex(left) + ToComplex(right)) / 2.0F;
  const Complex eye_axis = ToComplex(right) - ToComplex(left);
  int outside_count = 0;
  for (int row = 0; row < kGridSide; ++row) {
    for (int column = 0; column < kGridSide; ++column) {
      const Complex offset(std::lerp(-0.9F, 0.9F, column / (kGridSide - 1.0F)),
                           std::lerp(-0.4F, 1.5F, row / (kGridSide - 1.0F)));
      const Point point = ToPoint(midpoint + offset * eye_axis);
      outside_count += point.x < -0.5F || point.x > image_size.width - 0.5F || point.y < -0.5F ||
                       point.y > image_size.height - 0.5F;
    }
  }
  return outside_count > kMaxOutsideFraction * kGridSide * kGridSide;
}

}  // namespace

float MeasureSharpness(const Crop& crop) {
  const GreyImage inner = CropInnerFace(crop);
  return static_cast<float>(ComputeCurvatureRatio(View(inner)));
}

std::vector<QualityIssue> AssessQuality(const FoundFace& face, Size image_size) {
  std::vector<QualityIssue> issues;
  const GreyImage inner = CropInnerFace(face.crop);
  // Upscaling blurs a small face, so only its size is reported.
  if (IsTooSmall(face)) {
    issues.push_back(QualityIssue::kTooSmall);
  } else if (ComputeCurvatureRatio(View(inner)) < kMinSharpness) {
    issues.push_back(QualityIssue::kBlurred);
  }
  if (cv::mean(View(inner))[0] < kMinBrightness) issues.push_back(QualityIssue::kDark);
  if (IsTurnedAway(face.crop)) issues.push_back(QualityIssue::kTurnedAway);
  if (IsCutOff(face, image_size)) issues.push_back(QualityIssue::kCutOff);
  return issues;
}

}  // namespace facespace

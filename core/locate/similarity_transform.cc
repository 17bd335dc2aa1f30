#include "core/locate/similarity_transform.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/image/mat.h"
#include "core/image/transform.h"

namespace facespace {
namespace {

// Returns the region of `photo` that a warp reads. It is never empty, since the border replicates.
cv::Rect GetWarpFootprint(const GreyImage& photo, const SimilarityTransform& to_photo, Size size) {
  const Point centre = to_photo(Point{size.width / 2.0F, size.height / 2.0F});
  const float along = std::abs(to_photo.factor.real());
  const float across = std::abs(to_photo.factor.imag());
  const auto span = [&](float position, int side, int other_side, int limit) {
    const float radius = (along * (side + 4) + across * (other_side + 4)) / 2;
    return cv::Range(static_cast<int>(std::clamp(position - radius, 0.0F, limit - 1.0F)),
                     static_cast<int>(std::clamp(position + radius, 0.0F, limit - 1.0F)) + 1);
  };
  const cv::Range x = span(centre.x, size.width, size.height, photo.width);
  const cv::Range y = span(centre.y, size.height, size.width, photo.height);
  return {x.start, y.start, std::min(x.end, photo.width) - x.start,
          std::min(y.end, photo.height) - y.start};
}

}  // namespace

SimilarityTransform SimilarityTransform::FromPointPairs(const std::array<Point, 2>& from,
                                                        const std::array<Point, 2>& to) {
  const Complex factor =
      (ToComplex(to[1]) - ToComplex(to[0])) / (ToComplex(from[1]) - ToComplex(from[0]));
  return {factor, ToComplex(to[0]) - factor * ToComplex(from[0])};
}

SimilarityTransform SimilarityTransform::Fit(std::span<const Point> from,
                                             std::span<const Point> to) {
  const auto mean = [](std::span<const Point> points) {
    Complex sum = 0;
    for (const Point point : points) sum += ToComplex(point);
    return sum / static_cast<float>(points.size());
  };
  const Complex from_mean = mean(from);
  const Complex to_mean = mean(to);
  Complex covariance = 0;
  float variance = 0;
  for (size_t i = 0; i < from.size(); ++i) {
    const Complex offset = ToComplex(from[i]) - from_mean;
    covariance += std::conj(offset) * (ToComplex(to[i]) - to_mean);
    variance += std::norm(offset);
  }
  const Complex factor = covariance / variance;
  return {factor, to_mean - factor * from_mean};
}

Landmarks SimilarityTransform::operator()(Landmarks landmarks) const {
  for (Point& point : landmarks) point = (*this)(point);
  return landmarks;
}

GreyImage Warp(const GreyImage& photo, const SimilarityTransform& to_photo, Size size) {
  const cv::Rect region = GetWarpFootprint(photo, to_photo, size);
  cv::Mat source = View(photo)(region);
  SimilarityTransform to_source =
      SimilarityTransform{1, -ToComplex({1.0F * region.x, 1.0F * region.y})} * to_photo;
  while (to_source.scale() > kMaxWarpShrink && source.cols >= 2 && source.rows >= 2) {
    cv::Mat half;
    cv::resize(source({0, 0, source.cols & ~1, source.rows & ~1}), half, {}, 0.5, 0.5,
               cv::INTER_AREA);
    source = half;
    to_source = MakeScalingTransform(0.5F) * to_source;
  }
  // OpenCV's coordinates have 16 bits, which only an extremely elongated image exceeds here.
  source = source({0, 0, std::min(source.cols, 32000), std::min(source.rows, 32000)});
  const auto [factor, shift] = to_source;
  const cv::Matx23f matrix(factor.real(), -factor.imag(), shift.real(), factor.imag(),
                           factor.real(), shift.imag());
  GreyImage warped = MakeBlankImage(size);
  cv::warpAffine(source, View(warped), matrix, {size.width, size.height},
                 cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
  return warped;
}

}  // namespace facespace

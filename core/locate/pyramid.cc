#include "core/locate/pyramid.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "core/image/mat.h"
#include "core/image/transform.h"

namespace facespace {

Pyramid::Pyramid(GreyImage photo) {
  levels_.push_back(std::move(photo));
  while (std::min(levels_.back().width, levels_.back().height) >= 16) {
    GreyImage half = MakeBlankImage({levels_.back().width / 2, levels_.back().height / 2});
    cv::resize(View(levels_.back())({0, 0, 2 * half.width, 2 * half.height}), View(half),
               {half.width, half.height}, 0, 0, cv::INTER_AREA);
    levels_.push_back(std::move(half));
  }
}

GreyImage Pyramid::Sample(SimilarityTransform to_photo, Size size) const {
  size_t level = 0;
  for (; level + 1 < levels_.size() && to_photo.scale() > kMaxWarpShrink; ++level) {
    to_photo = MakeScalingTransform(0.5F) * to_photo;
  }
  return Warp(levels_[level], to_photo, size);
}

}  // namespace facespace

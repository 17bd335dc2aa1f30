// Conversions between GreyImage and cv::Mat. Requires opencv::core.

#ifndef FACESPACE_CORE_IMAGE_MAT_H_
#define FACESPACE_CORE_IMAGE_MAT_H_

#include <opencv2/core.hpp>

#include "core/image/grey_image.h"

namespace facespace {

// Returns a matrix that aliases `image.pixels`. Write through it only if `image` is not const.
cv::Mat View(const GreyImage& image);

// Copies `mat`, whose type must be CV_8UC1.
GreyImage ToGreyImage(const cv::Mat& mat);

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_MAT_H_

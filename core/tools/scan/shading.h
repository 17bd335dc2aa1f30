// Removes shading from scenes and face spaces, so that they can be compared.

#ifndef FACESPACE_CORE_TOOLS_SCAN_SHADING_H_
#define FACESPACE_CORE_TOOLS_SCAN_SHADING_H_

#include <opencv2/core.hpp>

#include "core/model/face_space.h"

namespace facespace {

// Returns a CV_32F mask: 1 inside the mask of `space` and 0 outside.
cv::Mat MakePixelMask(const FaceSpace& space);

// Returns the CV_32F `image` minus its local mean.
cv::Mat RemoveShading(const cv::Mat& image);

// Returns the face space of the same images after downscaling to about 1,000 pixels, shading
// removal and z-score normalization. The first two steps are linear, so no images are needed. The
// last is approximated at the average contrast.
FaceSpace RemoveShading(const FaceSpace& space);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_SCAN_SHADING_H_

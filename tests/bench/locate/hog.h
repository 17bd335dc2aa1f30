// The peer: dlib's frontal face detector, without upscaling. Not thread-safe.

#ifndef FACESPACE_TESTS_BENCH_LOCATE_HOG_H_
#define FACESPACE_TESTS_BENCH_LOCATE_HOG_H_

#include <string>

#include "core/image/grey_image.h"

namespace facespace {

size_t CountHogFaces(const GreyImage& photo);

std::string DlibVersion();

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_LOCATE_HOG_H_

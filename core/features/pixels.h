// Photometric normalisation of pixels. Thread-safe.

#ifndef FACESPACE_CORE_FEATURES_PIXELS_H_
#define FACESPACE_CORE_FEATURES_PIXELS_H_

#include <span>

#include "core/features/normalization.h"
#include "core/image/grey_image.h"

namespace facespace {

// Writes a value for each pixel. With `mask`, those outside the inscribed ellipse are zero and
// are excluded from the statistics.
void NormalizePixels(const GreyImage& image, Normalization normalization, bool mask,
                     std::span<float> out);

// True if the pixel's centre is in the ellipse inscribed in an image of `size`.
bool IsInEllipse(Size size, int x, int y);

}  // namespace facespace

#endif  // FACESPACE_CORE_FEATURES_PIXELS_H_

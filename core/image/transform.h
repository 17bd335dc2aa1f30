// Geometric operations on grey images and boxes. Thread-safe. Sizes must be positive.

#ifndef FACESPACE_CORE_IMAGE_TRANSFORM_H_
#define FACESPACE_CORE_IMAGE_TRANSFORM_H_

#include "core/image/grey_image.h"

namespace facespace {

GreyImage MakeBlankImage(Size size, uint8_t level = 0);

// Uses area averaging to downscale and bilinear interpolation to upscale.
GreyImage Resize(const GreyImage& image, Size size);

// Flips `image` horizontally.
GreyImage Mirror(const GreyImage& image);

// Returns the intersection of `box` with an image of `size`, or all zeros if it is empty.
Box ClipBox(const Box& box, Size size);

// `box` must lie within `image`.
GreyImage CropImage(const GreyImage& image, const Box& box);

// Returns the chroma of the luma pixels in `box`, resized to `size`, or empty if `chroma` is.
Chroma ResizeChroma(const Chroma& chroma, const Box& box, Size size);

// Returns the intersection over union, in [0, 1].
float ComputeIou(const Box& a, const Box& b);

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_TRANSFORM_H_

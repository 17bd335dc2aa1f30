// Synthetic and augmented training images. Each is a deterministic function of its arguments.

#ifndef FACESPACE_CORE_TRAIN_METHODS_AUGMENTATION_H_
#define FACESPACE_CORE_TRAIN_METHODS_AUGMENTATION_H_

#include "core/locate/crop.h"

namespace facespace {

// Renders overlapping blobs of all sizes, whose edge statistics resemble a natural scene's.
GreyImage RenderClutter(Size size, int seed);

// Rotates and shifts `face` so far that it becomes a negative sample with the same texture.
GreyImage AugmentPose(const GreyImage& face, int seed);

// Simulates one grazing light source.
GreyImage AugmentLighting(const GreyImage& face, int seed);

// Simulates another camera, landmark errors and, occasionally, glasses on a crop from a photo.
Crop AugmentCamera(Crop crop, int seed);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_AUGMENTATION_H_

// Data augmentation for the detector's training patches.

#ifndef FACESPACE_CORE_TRAIN_DETECTOR_AUGMENT_H_
#define FACESPACE_CORE_TRAIN_DETECTOR_AUGMENT_H_

#include "core/locate/stage.h"
#include "core/train/synthetic/rng.h"

namespace facespace {

// Applies random occlusion, blur, lighting, noise and truncation at an image border. Positive and
// negative samples get the same distribution, so that no augmentation predicts the class.
void Augment(const StageShape& shape, Rng& rng, GreyImage& patch);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DETECTOR_AUGMENT_H_

// Histogram descriptor configurations for the training methods.

#ifndef FACESPACE_CORE_TRAIN_METHODS_DESCRIPTIONS_H_
#define FACESPACE_CORE_TRAIN_METHODS_DESCRIPTIONS_H_

#include "core/features/describe.h"
#include "core/train/methods/training_set.h"

namespace facespace {

// For photo crops: a grid over the whole head, and finer grids anchored at the landmarks.
Description MakePhotoHistograms();

// For aligned images. Curvature is nearly invariant to lighting, and gradients are more robust to
// pose.
Description MakeAlignedHistograms(const Region& region);

// Larger cells, for aligned images with residual translation and rotation.
Description MakeLooseHistograms(const Region& region);

// Returns true if within-person variation is clearly lower in large cells than in small ones.
absl::StatusOr<bool> IsLooselyAligned(const TrainingSet& set, const Region& region);

// Fine curvature histograms only, which are the most robust to harsh lighting.
Description MakeLightingHistograms(const Region& region);

// Coarse edge and curvature histograms, for the face/non-face classifier.
Description MakeFaceTestHistograms(const Region& region);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_DESCRIPTIONS_H_

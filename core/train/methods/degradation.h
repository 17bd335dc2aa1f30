// Synthetic defects on a crop from a photo. The style is random, and a function of `seed`.

#ifndef FACESPACE_CORE_TRAIN_METHODS_DEGRADATION_H_
#define FACESPACE_CORE_TRAIN_METHODS_DEGRADATION_H_

#include "core/locate/crop.h"

namespace facespace {

// `crop` must have landmarks and the size kCropSize.
Crop AddMask(Crop crop, int seed);
Crop AddSunglasses(Crop crop, int seed);
Crop AddBlur(Crop crop, int seed);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_DEGRADATION_H_

// Renders vectors of a face space as images.

#ifndef FACESPACE_CORE_MODEL_PICTURE_H_
#define FACESPACE_CORE_MODEL_PICTURE_H_

#include <span>

#include "core/model/face_space.h"

namespace facespace {

// The values that are drawn as black and as white.
struct ValueRange {
  float black = 0;
  float white = 255;
};

// Returns the minimum and maximum of the unmasked values.
ValueRange GetValueRange(const FaceSpace& space, std::span<const float> values);

// As above, but returns [0, 255] if the space's values are grey levels.
ValueRange GetDisplayRange(const FaceSpace& space, std::span<const float> values);

// Masked pixels are black.
GreyImage DrawValues(const FaceSpace& space, std::span<const float> values, ValueRange range);

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_PICTURE_H_

#include "core/model/picture.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/features/pixels.h"
#include "core/image/transform.h"

namespace facespace {
namespace {

bool IsUnmasked(const FaceSpace& space, int index) {
  return !space.mask || IsInEllipse(space.size, index % space.size.width, index / space.size.width);
}

}  // namespace

ValueRange GetValueRange(const FaceSpace& space, std::span<const float> values) {
  ValueRange range{std::numeric_limits<float>::max(), std::numeric_limits<float>::lowest()};
  for (size_t i = 0; i < values.size(); ++i) {
    if (!IsUnmasked(space, i)) continue;
    range = {std::min(range.black, values[i]), std::max(range.white, values[i])};
  }
  return range.black < range.white ? range : ValueRange{range.black - 1, range.black + 1};
}

ValueRange GetDisplayRange(const FaceSpace& space, std::span<const float> values) {
  const bool grey_levels = space.normalization == Normalization::kNone ||
                           space.normalization == Normalization::kEqualize;
  return grey_levels ? ValueRange{} : GetValueRange(space, values);
}

GreyImage DrawValues(const FaceSpace& space, std::span<const float> values, ValueRange range) {
  GreyImage image = MakeBlankImage(space.size);
  for (size_t i = 0; i < values.size(); ++i) {
    const float fraction = (values[i] - range.black) / (range.white - range.black);
    if (IsUnmasked(space, i)) image.pixels[i] = std::lround(255 * std::clamp(fraction, 0.0F, 1.0F));
  }
  return image;
}

}  // namespace facespace

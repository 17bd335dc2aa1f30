// Builds and checks a Description: the part of a model file that selects a Descriptor. Thread-safe.

#ifndef FACESPACE_CORE_FEATURES_DESCRIBE_H_
#define FACESPACE_CORE_FEATURES_DESCRIBE_H_

#include <span>

#include "absl/status/status.h"
#include "core/features/normalization.h"
#include "core/locate/crop.h"
#include "facespace/v1/description.pb.h"

namespace facespace {

using Description = v1::Description;
using Region = v1::Description::Region;

// A rectangle of a crop, in fractions of its width and height.
struct Area {
  float left = 0;
  float top = 0;
  float right = 1;
  float bottom = 1;
};

Region MakeRegion(const Area& area, Size size);
Size GetRegionSize(const Region& region);
Description MakePixelDescription(const Region& region, Normalization normalization,
                                 bool mask = false);

// Fails with MODEL_INVALID if the kind is unknown or a setting is out of range. A network's ONNX
// file is checked only by its Descriptor.
absl::Status CheckDescription(const Description& description);

int CountFeatures(const Description& description);

// Makes a Descriptor for one call. Code that describes many crops should keep one instead.
void Describe(const Description& description, const Crop& crop, std::span<float> out);

// Crops `image` to `region` and resizes it to the region's size.
GreyImage Sample(const Region& region, const GreyImage& image);

}  // namespace facespace

#endif  // FACESPACE_CORE_FEATURES_DESCRIBE_H_

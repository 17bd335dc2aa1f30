#include "core/features/pixel_descriptor.h"

#include "core/features/pixels.h"
#include "proto/errors.h"

namespace facespace {

absl::Status PixelDescriptor::CheckSettings() const {
  if (Description::Pixels::Normalization_IsValid(settings_.normalization()))
    return absl::OkStatus();
  return Error(v1::MODEL_INVALID, "a description has an unknown `normalization`");
}

std::vector<FeatureVector> PixelDescriptor::Describe(std::span<const Crop* const> crops) const {
  const auto normalization = static_cast<Normalization>(settings_.normalization());
  std::vector<FeatureVector> features;
  features.reserve(crops.size());
  for (const Crop* crop : crops) {
    GreyImage image = Sample(region_, crop->image);
    if (normalization == Normalization::kNone && !settings_.mask()) {
      features.emplace_back(std::move(image.pixels));
    } else {
      std::vector<float> values(image.pixels.size());
      NormalizePixels(image, normalization, settings_.mask(), values);
      features.emplace_back(std::move(values));
    }
  }
  return features;
}

}  // namespace facespace

#include "core/features/descriptor.h"

#include <algorithm>

#include "core/features/histograms.h"
#include "core/features/network_descriptor.h"
#include "core/features/pixel_descriptor.h"

namespace facespace {

void CopyFeatures(const FeatureVector& features, std::span<float> out) {
  std::visit([&](const auto& values) { std::ranges::copy(values, out.begin()); }, features);
}

std::unique_ptr<const Descriptor> MakeDescriptor(const Description& description) {
  switch (description.kind_case()) {
    case Description::kPixels:
      return std::make_unique<PixelDescriptor>(description.region(), description.pixels());
    case Description::kHistograms:
      return std::make_unique<HistogramDescriptor>(description.region(), description.histograms());
    case Description::kNetwork:
      return std::make_unique<NetworkDescriptor>(description.region(), description.network());
    case Description::KIND_NOT_SET:
      break;
  }
  return nullptr;
}

}  // namespace facespace

// Describes a crop by the normalised pixels of a region.

#ifndef FACESPACE_CORE_FEATURES_PIXEL_DESCRIPTOR_H_
#define FACESPACE_CORE_FEATURES_PIXEL_DESCRIPTOR_H_

#include <utility>

#include "core/features/descriptor.h"

namespace facespace {

class PixelDescriptor final : public Descriptor {
 public:
  PixelDescriptor(Region region, Description::Pixels settings)
      : region_(std::move(region)), settings_(std::move(settings)) {}

  absl::Status CheckSettings() const override;
  int feature_count() const override { return region_.width() * region_.height(); }
  std::vector<FeatureVector> Describe(std::span<const Crop* const> crops) const override;

 private:
  Region region_;
  Description::Pixels settings_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_FEATURES_PIXEL_DESCRIPTOR_H_

// Describes a crop by histograms of gradients and curvature, on grids that may follow its
// landmarks.

#ifndef FACESPACE_CORE_FEATURES_HISTOGRAMS_H_
#define FACESPACE_CORE_FEATURES_HISTOGRAMS_H_

#include <span>
#include <utility>

#include "core/features/descriptor.h"

namespace facespace {

using Histograms = Description::Histograms;

// Each feature is the square root of a bin, so that a few strong edges do not dominate.
class HistogramDescriptor final : public Descriptor {
 public:
  HistogramDescriptor(Region region, Histograms settings)
      : region_(std::move(region)), settings_(std::move(settings)) {}

  absl::Status CheckSettings() const override;
  int feature_count() const override;
  bool runs_detector() const override { return settings_.finds_face(); }
  std::vector<FeatureVector> Describe(std::span<const Crop* const> crops) const override;

 private:
  std::vector<float> DescribeCrop(const Crop& crop) const;

  Region region_;
  Histograms settings_;
};

// Adds a grid centred on the mean of `anchors`, or on the region if there are none. If `histograms`
// is mirrored and the grid is symmetric, adds only its left half.
void AddGrid(Histograms& histograms, std::initializer_list<uint32_t> anchors, Size cells,
             float step_px, int level);

}  // namespace facespace

#endif  // FACESPACE_CORE_FEATURES_HISTOGRAMS_H_

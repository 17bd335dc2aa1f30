// Computes the cost of every window of one size by FFT correlation with each eigenface (Pentland,
// Moghaddam and Starner 1994). The scene is processed in overlapping tiles, so each eigenface is
// transformed once and memory does not grow with eigenface count times scene size.

#ifndef FACESPACE_CORE_TOOLS_SCAN_CORRELATOR_H_
#define FACESPACE_CORE_TOOLS_SCAN_CORRELATOR_H_

#include <opencv2/core.hpp>
#include <vector>

#include "core/tools/scan/scan.h"

namespace facespace {

// Immutable and thread-safe.
class Correlator {
 public:
  // `space.normalization` must be kNone, kZscore or kUnit.
  Correlator(const FaceSpace& space, ScanCost cost);

  // Returns each window's cost, indexed by its top left corner. `scene` is CV_32F and at least one
  // window in size.
  cv::Mat ComputeCosts(const cv::Mat& scene) const;

 private:
  struct Kernel {
    cv::Mat spectrum;
    float sum = 0;
    float dot_mean = 0;
    float weight = 0;  // Coefficient of the eigenface's squared coordinate in the cost.
  };

  Kernel MakeKernel(const cv::Mat& image, const cv::Mat& mean) const;
  cv::Mat ComputeSpectrum(const cv::Mat& image) const;
  void ComputeTileCosts(const cv::Mat& tile, cv::Mat costs) const;

  cv::Size window_;
  cv::Size tile_;
  Normalization normalization_;
  Kernel mask_;
  Kernel mean_;
  std::vector<Kernel> eigenfaces_;

  // cost = offset_ + energy_weight_ * |window - mean|^2 + sum(weight * coordinate^2).
  float offset_ = 0;
  float energy_weight_ = 1;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_SCAN_CORRELATOR_H_

// Principal component analysis.

#ifndef FACESPACE_CORE_SUBSPACE_PCA_H_
#define FACESPACE_CORE_SUBSPACE_PCA_H_

#include <cstddef>
#include <limits>

#include "absl/status/statusor.h"
#include "core/subspace/matrix.h"

namespace facespace {

// The stricter limit applies. The rank of the data also limits the component count.
struct ComponentLimit {
  Eigen::Index count = std::numeric_limits<int>::max();
  double variance_fraction = 1;
};

struct Pca {
  RowVector mean;
  Matrix axes;                // Orthonormal rows.
  Eigen::VectorXd variances;  // Per axis, descending and positive. The divisor is n.
  double total_variance = 0;
  Eigen::Index samples = 0;  // Number of training samples, or 0 if unknown.
  bool capped = false;       // True if the memory budget limited the number of axes.
};

// Exact PCA from the smaller of the Gram and covariance matrices. Large problems with few retained
// axes are solved in float, to about 1e-6 of the largest variance, and all others in double.
Pca FitPca(const Matrix& samples, const ComponentLimit& limit);

// Exact if the samples fit in `memory_bytes`. Otherwise fits a subset and refines its axes in two
// passes over all samples, with memory use independent of the sample count.
absl::StatusOr<Pca> FitPca(const Samples& samples, const ComponentLimit& limit,
                           size_t memory_bytes = size_t{640} << 20);

}  // namespace facespace

#endif  // FACESPACE_CORE_SUBSPACE_PCA_H_

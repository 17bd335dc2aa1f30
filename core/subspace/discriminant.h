// Linear discriminant analysis: directions of high between-class and low within-class variance.

#ifndef FACESPACE_CORE_SUBSPACE_DISCRIMINANT_H_
#define FACESPACE_CORE_SUBSPACE_DISCRIMINANT_H_

#include <span>

#include "core/subspace/matrix.h"

namespace facespace {

// Samples decomposed into class means and deviations from them.
struct WithinClassScatter {
  // `labels` holds each sample's zero-based class index.
  WithinClassScatter(Matrix samples, std::span<const int> labels);

  Matrix deviations;       // One row per sample.
  Matrix means;            // One row per class.
  Eigen::VectorXf counts;  // Samples per class.
  Eigen::Index freedom;    // Degrees of freedom of `deviations`.
};

struct DiscriminantOptions {
  // Ridge added to each within-class variance, as a fraction of the mean total variance. It keeps
  // whitening stable with few samples, or one per class. Must be positive.
  double shrinkage = 0.01;
  Eigen::Index count = 0;
  // If true, keeps only the span of the class means, of rank class count - 1 (Fisher). If false,
  // ranks all directions by whitened variance.
  bool between_only = false;
  // Each row is divided by its whitened variance to this power.
  double flattening = 0;
  // Additional within-class difference vectors. Their mean outer product is added to the scatter.
  Matrix changes{};
};

// Returns rows that whiten the within-class scatter, most discriminative first. `samples` must be
// centered and not all zero. `labels` holds zero-based class indices.
Matrix FitDiscriminants(const Matrix& samples, std::span<const int> labels,
                        const DiscriminantOptions& options);

// Returns Fisher's direction from the rows of `from` to the rows of `to`, in time linear in the
// dimension. Adds `shrinkage` times the mean variance to each variance.
RowVector FitSeparatingDirection(const Matrix& from, const Matrix& to, double shrinkage);

}  // namespace facespace

#endif  // FACESPACE_CORE_SUBSPACE_DISCRIMINANT_H_

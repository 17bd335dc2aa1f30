// Row-major matrices, and streaming access to data sets that do not fit in memory.

#ifndef FACESPACE_CORE_SUBSPACE_MATRIX_H_
#define FACESPACE_CORE_SUBSPACE_MATRIX_H_

#include <Eigen/Core>
#include <functional>

#include "absl/status/statusor.h"

namespace facespace {

template <typename Scalar>
using RowMajor = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Matrix = RowMajor<float>;
using RowVector = Eigen::RowVectorXf;

// A data set that supports repeated, strided reads.
struct Samples {
  Eigen::Index count = 0;
  Eigen::Index length = 0;
  // Fills each row i of `out` with sample `first + i * step`.
  std::function<absl::Status(Eigen::Index first, Eigen::Index step, Matrix& out)> read;
};

// Calls `visit(first, batch)` for consecutive batches of at most 64 MiB.
absl::Status ForEachBatch(const Samples& samples,
                          const std::function<void(Eigen::Index, Matrix&)>& visit);

// Returns (sample - mean) * axes', one row per sample.
absl::StatusOr<Matrix> ComputeCoordinates(const Samples& samples, const RowVector& mean,
                                          const Matrix& axes);

// Returns rows * inverse(positive), or zeros if `positive` is not positive definite.
Matrix SolvePositiveDefinite(Matrix positive, Matrix rows);

template <typename Scalar>
struct Eigenpairs {
  Eigen::VectorXd values;    // Descending.
  RowMajor<Scalar> vectors;  // One row per eigenvalue.
};

// Returns the `count` leading eigenpairs of `symmetric`, reading only its lower triangle. `Scalar`
// is float or double. The result is empty if the matrix is not finite.
template <typename Scalar>
Eigenpairs<Scalar> ComputeLeadingEigenpairs(RowMajor<Scalar> symmetric, Eigen::Index count);

}  // namespace facespace

#endif  // FACESPACE_CORE_SUBSPACE_MATRIX_H_

#include "core/subspace/matrix.h"

#include <algorithm>
#include <complex>
#include <vector>

#define LAPACK_COMPLEX_CPP
#define HAVE_LAPACK_CONFIG_H
#include <lapacke.h>

#include "proto/errors.h"

namespace facespace {

absl::Status ForEachBatch(const Samples& samples,
                          const std::function<void(Eigen::Index, Matrix&)>& visit) {
  constexpr Eigen::Index kBatchValues = Eigen::Index{16} << 20;
  const Eigen::Index rows = std::max<Eigen::Index>(1, kBatchValues / samples.length);
  Matrix batch;
  for (Eigen::Index first = 0; first < samples.count; first += rows) {
    batch.resize(std::min(rows, samples.count - first), samples.length);
    FS_RETURN_IF_ERROR(samples.read(first, 1, batch));
    visit(first, batch);
  }
  return absl::OkStatus();
}

absl::StatusOr<Matrix> ComputeCoordinates(const Samples& samples, const RowVector& mean,
                                          const Matrix& axes) {
  Matrix coordinates(samples.count, axes.rows());
  FS_RETURN_IF_ERROR(ForEachBatch(samples, [&](Eigen::Index first, Matrix& batch) {
    batch.rowwise() -= mean;
    coordinates.middleRows(first, batch.rows()).noalias() = batch * axes.transpose();
  }));
  return coordinates;
}

Matrix SolvePositiveDefinite(Matrix positive, Matrix rows) {
  const auto order = static_cast<lapack_int>(positive.rows());
  if (LAPACKE_sposv(LAPACK_COL_MAJOR, 'U', order, rows.rows(), positive.data(), order, rows.data(),
                    order) != 0) {
    rows.setZero();
  }
  return rows;
}

template <typename Scalar>
Eigenpairs<Scalar> ComputeLeadingEigenpairs(RowMajor<Scalar> symmetric, Eigen::Index count) {
  const auto order = static_cast<lapack_int>(symmetric.rows());
  count = std::min<Eigen::Index>(count, order);
  if (count == 0) return {};
  // Inverse iteration is faster than a full decomposition only for a few eigenvectors.
  const lapack_int solved_count = count * 4 > order ? order : count;
  RowMajor<Scalar> vectors(solved_count, order);
  Eigen::VectorX<Scalar> values(order);
  std::vector<lapack_int> support(2 * order);
  lapack_int found_count = 0;
  const auto solve = [&](auto syevr) {
    // LAPACK is column-major, so its upper triangle is the row-major lower triangle.
    return syevr(LAPACK_COL_MAJOR, 'V', 'I', 'U', order, symmetric.data(), order, 0, 0,
                 order - solved_count + 1, order, 0, &found_count, values.data(), vectors.data(),
                 order, support.data());
  };
  if constexpr (std::is_same_v<Scalar, float>) {
    if (solve(LAPACKE_ssyevr) != 0) return {};
  } else {
    if (solve(LAPACKE_dsyevr) != 0) return {};
  }
  return {values.head(solved_count).tail(count).reverse().template cast<double>(),
          vectors.bottomRows(count).colwise().reverse()};
}

template Eigenpairs<float> ComputeLeadingEigenpairs(RowMajor<float>, Eigen::Index);
template Eigenpairs<double> ComputeLeadingEigenpairs(RowMajor<double>, Eigen::Index);

}  // namespace facespace

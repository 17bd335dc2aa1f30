#include "core/subspace/discriminant.h"

#include <algorithm>
#include <cmath>

namespace facespace {
namespace {

RowMajor<double> ComputeScatter(const Matrix& rows) {
  const Matrix scatter = rows.transpose() * rows;
  return scatter.cast<double>();
}

}  // namespace

WithinClassScatter::WithinClassScatter(Matrix samples, std::span<const int> labels)
    : deviations(std::move(samples)),
      means(Matrix::Zero(*std::ranges::max_element(labels) + 1, deviations.cols())),
      counts(Eigen::VectorXf::Zero(means.rows())),
      freedom(deviations.rows()) {
  for (Eigen::Index i = 0; i < deviations.rows(); ++i) {
    means.row(labels[i]) += deviations.row(i);
    ++counts[labels[i]];
  }
  for (Eigen::Index label = 0; label < means.rows(); ++label) {
    if (counts[label] == 0) continue;
    means.row(label) /= counts[label];
    --freedom;
  }
  for (Eigen::Index i = 0; i < deviations.rows(); ++i) deviations.row(i) -= means.row(labels[i]);
}

Matrix FitDiscriminants(const Matrix& samples, std::span<const int> labels,
                        const DiscriminantOptions& options) {
  const Eigen::Index n = samples.rows();
  const Eigen::Index dimensions = samples.cols();
  auto [deviations, means, counts, freedom] = WithinClassScatter(samples, labels);
  const double ridge = options.shrinkage * samples.squaredNorm() / samples.size();
  RowMajor<double> scatter = ComputeScatter(deviations) / std::max<Eigen::Index>(freedom, 1);
  if (options.changes.rows() > 0)
    scatter += ComputeScatter(options.changes) / options.changes.rows();
  const Eigenpairs<double> within = ComputeLeadingEigenpairs(std::move(scatter), dimensions);
  Matrix whitening = within.vectors.cast<float>();
  for (Eigen::Index i = 0; i < dimensions; ++i) {
    whitening.row(i) /= std::sqrt(std::max(within.values[i], 0.0) + ridge);
  }

  for (Eigen::Index label = 0; label < means.rows(); ++label) {
    means.row(label) *= std::sqrt(counts[label]);
  }
  const Matrix whitened = (options.between_only ? means : samples) * whitening.transpose();
  const Eigenpairs<double> pairs =
      ComputeLeadingEigenpairs(ComputeScatter(whitened), options.count);
  Eigen::Index count = 0;
  // Whitened samples have a variance of about 1, so smaller eigenvalues are rounding error.
  while (count < pairs.values.size() && pairs.values[count] > 1e-6 * (pairs.values[0] + n)) {
    ++count;
  }
  Matrix leading = pairs.vectors.topRows(count).cast<float>();
  for (Eigen::Index i = 0; i < count; ++i) {
    leading.row(i) /= std::pow(pairs.values[i] / n, options.flattening);
  }
  return leading * whitening;
}

// With pooled covariance R' R, ridge r and mean difference d, the Woodbury identity gives the
// direction d - R' (R R' + r)^-1 R d.
RowVector FitSeparatingDirection(const Matrix& from, const Matrix& to, double shrinkage) {
  const RowVector from_mean = from.colwise().mean();
  const RowVector to_mean = to.colwise().mean();
  Matrix centered(from.rows() + to.rows(), from.cols());
  centered.topRows(from.rows()) = (from.rowwise() - from_mean) / std::sqrt(from.rows());
  centered.bottomRows(to.rows()) = (to.rowwise() - to_mean) / std::sqrt(to.rows());
  Matrix gram = centered * centered.transpose();
  gram.diagonal().array() += shrinkage * centered.squaredNorm() / centered.cols() + 1e-9;
  const Matrix difference = to_mean - from_mean;
  const Matrix coefficients =
      SolvePositiveDefinite(std::move(gram), difference * centered.transpose());
  const Matrix explained = coefficients * centered;
  return difference - explained;
}

}  // namespace facespace

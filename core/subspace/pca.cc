#include "core/subspace/pca.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/errors.h"

namespace facespace {
namespace {

using Eigen::Index;

// Samples are centered in blocks of this size, which avoids a second copy of them.
constexpr Index kBlockSize = 768;

// Maximum order of an eigenproblem that is solved exactly for a few eigenvectors.
constexpr Index kMaxExactOrder = 4096;

// Returns the number of leading `variances` to keep. Values up to `noise` are rounding error.
Index CountToKeep(const Eigen::VectorXd& variances, double total, double noise,
                  const ComponentLimit& limit) {
  Index count = 0;
  for (double sum = 0; count < std::min(variances.size(), limit.count); sum += variances[count++]) {
    if (!(variances[count] > noise)) break;
    if (limit.variance_fraction < 1 && sum >= limit.variance_fraction * total) break;
  }
  return count;
}

// Eigendecomposition of the scatter about `mean`, divided by `divisor`. If A A' v = s v, then A' v
// / sqrt(s) is a unit eigenvector of A' A with the same eigenvalue.
template <typename Scalar>
Pca FitAxes(const Matrix& samples, const Eigen::RowVectorXd& mean, double divisor,
            const ComponentLimit& limit) {
  const bool use_gram = samples.rows() <= samples.cols();
  const Index order = std::min(samples.rows(), samples.cols());
  const Index length = std::max(samples.rows(), samples.cols());
  const Eigen::RowVectorX<Scalar>& center = mean.cast<Scalar>();
  RowMajor<Scalar> block;
  const auto load = [&](Index first) {
    const Index count = std::min(kBlockSize, length - first);
    const Index left = use_gram ? first : 0;
    const auto part =
        samples.block(first - left, left, use_gram ? order : count, use_gram ? count : order);
    block = part.template cast<Scalar>().rowwise() - center.segment(left, part.cols());
  };

  RowMajor<Scalar> product = RowMajor<Scalar>::Zero(order, order);
  for (Index first = 0; first < length; first += kBlockSize) {
    load(first);
    if (use_gram) {
      product.template selfadjointView<Eigen::Lower>().rankUpdate(block);
    } else {
      product.template selfadjointView<Eigen::Lower>().rankUpdate(block.transpose());
    }
  }

  Pca pca;
  pca.samples = samples.rows();
  pca.mean = mean.cast<float>();
  pca.total_variance = product.diagonal().template cast<double>().sum() / divisor;
  Eigenpairs<Scalar> pairs = ComputeLeadingEigenpairs(std::move(product), limit.count);
  // The samples were rounded to float before they were centred.
  const double noise = (std::is_same_v<Scalar, float> ? 2e-7 : 1e-12) * pca.total_variance +
                       1e-14 * mean.squaredNorm();
  const Index count = CountToKeep(pairs.values / divisor, pca.total_variance, noise, limit);
  pca.variances = pairs.values.head(count) / divisor;
  pairs.vectors.conservativeResize(count, order);
  if (!use_gram) {
    pca.axes = pairs.vectors.template cast<float>();
    return pca;
  }
  for (Index i = 0; i < count; ++i) pairs.vectors.row(i) /= std::sqrt(pairs.values[i]);
  pca.axes.resize(count, length);
  RowMajor<Scalar> part;
  for (Index first = 0; first < length; first += kBlockSize) {
    load(first);
    part.noalias() = pairs.vectors * block;
    pca.axes.middleCols(first, part.cols()) = part.template cast<float>();
  }
  return pca;
}

Eigen::RowVectorXd SumColumns(const Matrix& samples) {
  Eigen::RowVectorXd sums = Eigen::RowVectorXd::Zero(samples.cols());
  for (Index i = 0; i < samples.rows(); ++i) sums += samples.row(i).cast<double>();
  return sums;
}

// One subspace iteration from the axes Q of `estimate`. With covariance C and Y = Q C, the Nystrom
// approximation Y' (Y Q')^-1 Y is closer to C than Q' Q C Q' Q, at the same single pass.
absl::StatusOr<Pca> RefineAxes(const Samples& samples, const Pca& estimate) {
  Matrix applied = Matrix::Zero(estimate.axes.rows(), samples.length);
  Eigen::RowVectorXd shift = Eigen::RowVectorXd::Zero(samples.length);
  double energy = 0;
  FS_RETURN_IF_ERROR(ForEachBatch(samples, [&](Index, Matrix& batch) {
    batch.rowwise() -= estimate.mean;
    shift += SumColumns(batch);
    for (Index i = 0; i < batch.rows(); ++i) energy += batch.row(i).squaredNorm();
    const Matrix coordinates = estimate.axes * batch.transpose();
    applied.noalias() += coordinates * batch;
  }));
  shift /= samples.count;
  const Matrix offset = shift.cast<float>();
  const Matrix offset_coordinates = estimate.axes * offset.transpose();
  applied /= samples.count;
  applied.noalias() -= offset_coordinates * offset;

  const Matrix core = applied * estimate.axes.transpose();
  const Eigenpairs<double> pairs =
      ComputeLeadingEigenpairs<double>(core.cast<double>(), core.rows());
  const Index rank = CountToKeep(pairs.values, 0, 1e-7 * pairs.values.sum(), {});
  Matrix inverse_root = pairs.vectors.topRows(rank).cast<float>();
  for (Index i = 0; i < rank; ++i) inverse_root.row(i) /= std::sqrt(pairs.values[i]);
  applied = inverse_root * applied;
  Pca pca = FitAxes<double>(applied, Eigen::RowVectorXd::Zero(samples.length), 1, {});
  pca.samples = samples.count;
  pca.mean = estimate.mean + offset;
  pca.total_variance = energy / samples.count - shift.squaredNorm();
  return pca;
}

}  // namespace

Pca FitPca(const Matrix& samples, const ComponentLimit& limit) {
  const Eigen::RowVectorXd mean = SumColumns(samples) / samples.rows();
  const Index order = std::min(samples.rows(), samples.cols());
  const bool large = static_cast<double>(order) * samples.size() > 1e10 || order > 1500;
  return large && limit.count * 3 <= order ? FitAxes<float>(samples, mean, samples.rows(), limit)
                                           : FitAxes<double>(samples, mean, samples.rows(), limit);
}

absl::StatusOr<Pca> FitPca(const Samples& samples, const ComponentLimit& limit,
                           size_t memory_bytes) {
  const auto max_rows = std::max<Index>(8, memory_bytes / sizeof(float) / samples.length);
  const Index order = std::min(samples.count, samples.length);
  if (samples.count <= max_rows && order <= (limit.count * 4 > order ? 2 : 1) * kMaxExactOrder) {
    Matrix all(samples.count, samples.length);
    FS_RETURN_IF_ERROR(samples.read(0, 1, all));
    return FitPca(all, limit);
  }

  // Oversampling speeds up the convergence of the last retained axes.
  const Index rows = std::min({max_rows, samples.count, kMaxExactOrder * 3 / 4});
  const Index count = std::min({limit.count, rows / 2, samples.length});
  Matrix subset(rows, samples.length);
  // An odd stride is less likely to alias with a period in the sample order.
  FS_RETURN_IF_ERROR(samples.read(0, (samples.count / rows - 1) | 1, subset));
  Pca pca = FitPca(subset, {count + std::max<Index>(count / 3, 20)});
  subset = Matrix();
  for (int pass = 0; pass < 2 && pca.axes.rows() > 0; ++pass) {
    FS_ASSIGN_OR_RETURN(pca, RefineAxes(samples, pca));
  }
  const Index kept_count =
      CountToKeep(pca.variances, pca.total_variance, 0, {count, limit.variance_fraction});
  pca.axes.conservativeResize(kept_count, samples.length);
  pca.variances.conservativeResize(kept_count);
  pca.capped = kept_count == count && count < std::min(limit.count, order);
  return pca;
}

}  // namespace facespace

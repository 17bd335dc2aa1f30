#include "core/subspace/clusters.h"

#include <algorithm>
#include <limits>
#include <random>
#include <utility>

namespace facespace {
namespace {

struct Clustering {
  std::vector<int> labels;
  double inertia = std::numeric_limits<double>::infinity();  // Infinite if a cluster is too small.
};

Clustering RunKMeans(const Matrix& samples, int count, int min_size, std::mt19937& rng) {
  Matrix centroids(count, samples.cols());
  for (int i = 0; i < count; ++i) centroids.row(i) = samples.row(rng() % samples.rows());
  Clustering result{.labels = std::vector<int>(samples.rows(), -1)};
  for (int iteration = 0, moved = 1; iteration < 50 && moved > 0; ++iteration) {
    Matrix sums = Matrix::Zero(count, samples.cols());
    std::vector<int> sizes(count);
    result.inertia = moved = 0;
    for (Eigen::Index i = 0; i < samples.rows(); ++i) {
      int label = 0;
      result.inertia +=
          (centroids.rowwise() - samples.row(i)).rowwise().squaredNorm().minCoeff(&label);
      moved += std::exchange(result.labels[i], label) != label;
      sums.row(label) += samples.row(i);
      ++sizes[label];
    }
    for (int i = 0; i < count; ++i) {
      if (sizes[i] > 0) centroids.row(i) = sums.row(i) / sizes[i];
    }
    if (std::ranges::min(sizes) < min_size) result.inertia = Clustering().inertia;
  }
  return result;
}

}  // namespace

std::vector<int> FindClusters(const Matrix& samples, int count, int min_size) {
  std::mt19937 rng(1);
  for (count = std::min<Eigen::Index>(count, samples.rows() / min_size); count > 1; --count) {
    Clustering best;
    for (int run = 0; run < 12; ++run) {
      Clustering next = RunKMeans(samples, count, min_size, rng);
      if (next.inertia < best.inertia) best = std::move(next);
    }
    if (!best.labels.empty()) return best.labels;
  }
  return std::vector<int>(samples.rows());
}

}  // namespace facespace

#include <lapacke.h>

#include <cmath>
#include <random>

#include "core/subspace/clusters.h"
#include "core/subspace/discriminant.h"
#include "core/subspace/pca.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

// `matrix` must outlive the result.
Samples AsSamples(const Matrix& matrix) {
  return {matrix.rows(), matrix.cols(),
          [&matrix](Eigen::Index first, Eigen::Index step, Matrix& out) {
            for (Eigen::Index i = 0; i < out.rows(); ++i) out.row(i) = matrix.row(first + i * step);
            return absl::OkStatus();
          }};
}

// Column j has standard deviation 1 / (j + 1) and mean 10.
Matrix MakeDecayingSamples(int rows, int columns, int seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  Matrix samples(rows, columns);
  for (int i = 0; i < rows * columns; ++i)
    samples.data()[i] = 10 + normal(random) / (i % columns + 1);
  return samples;
}

std::vector<double> ComputeVariancesBySvd(const Matrix& samples) {
  RowMajor<double> centred = samples.cast<double>();
  for (int j = 0; j < centred.cols(); ++j) centred.col(j).array() -= centred.col(j).mean();
  std::vector<double> values(std::min(samples.rows(), samples.cols()));
  EXPECT_EQ(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'N', centred.cols(), centred.rows(), centred.data(),
                           centred.cols(), values.data(), nullptr, 1, nullptr, 1),
            0);
  for (double& value : values) value *= value / samples.rows();
  return values;
}

void ExpectOrthonormal(const Matrix& axes) {
  for (int i = 0; i < axes.rows(); ++i) {
    for (int j = 0; j <= i; ++j) ASSERT_NEAR(axes.row(i).dot(axes.row(j)), i == j, 1e-4);
  }
}

TEST(Pca, AgreesWithAnSvdFromGramMatrixAndCovariance) {
  for (const auto& [rows, columns] : {std::pair(60, 900), {900, 60}, {40, 40}, {2, 5}, {7, 1}}) {
    const Matrix samples = MakeDecayingSamples(rows, columns, rows);
    const Pca pca = FitPca(samples, {});
    const std::vector<double> exact = ComputeVariancesBySvd(samples);
    ASSERT_EQ(pca.variances.size(), std::min(rows - 1, columns));
    for (int i = 0; i < pca.variances.size(); ++i)
      EXPECT_NEAR(pca.variances[i], exact[i], 1e-10 * exact[0]);
    EXPECT_NEAR(pca.variances.sum(), pca.total_variance, 1e-10);
    ExpectOrthonormal(pca.axes);
    const Matrix points = ValueOrThrow(ComputeCoordinates(AsSamples(samples), pca.mean, pca.axes));
    EXPECT_NEAR(points.col(0).squaredNorm() / rows, exact[0], 1e-4 * exact[0]);
  }
}

TEST(Pca, KeepsMinimumComponentsForVarianceFraction) {
  const Matrix samples = MakeDecayingSamples(200, 50, 1);
  EXPECT_EQ(FitPca(samples, {7}).axes.rows(), 7);
  const Pca pca = FitPca(samples, {.variance_fraction = 0.9});
  EXPECT_GE(pca.variances.sum(), 0.9 * pca.total_variance);
  EXPECT_LT(pca.variances.head(pca.variances.size() - 1).sum(), 0.9 * pca.total_variance);
}

TEST(Pca, GivesFewerComponentsForDataOfLowRank) {
  const Matrix distinct = MakeDecayingSamples(4, 30, 2);
  for (const int distinct_count : {1, 2, 4}) {
    for (const int rows : {4, 12, 90}) {
      Matrix samples(rows, 30);
      for (int i = 0; i < rows; ++i) samples.row(i) = distinct.row(i % distinct_count);
      for (const size_t memory_bytes : {1, 1 << 20}) {
        const Pca pca = ValueOrThrow(FitPca(AsSamples(samples), {2}, memory_bytes));
        EXPECT_LE(pca.axes.rows(), distinct_count - 1);
        EXPECT_EQ(pca.axes.rows() == 0, distinct_count == 1);
        ExpectOrthonormal(pca.axes);
      }
    }
  }
}

TEST(Pca, RefinesSubsetWhenMemoryBudgetIsExceeded) {
  const Matrix samples = MakeDecayingSamples(3000, 200, 3);
  const Pca exact = FitPca(samples, {10});
  const Pca streamed = ValueOrThrow(FitPca(AsSamples(samples), {10}, 100 * 200 * sizeof(float)));
  ASSERT_EQ(streamed.axes.rows(), 10);
  EXPECT_FALSE(streamed.capped);
  EXPECT_NEAR(streamed.total_variance, exact.total_variance, 1e-4);
  EXPECT_LT((streamed.mean - exact.mean).norm(), 1e-4);
  for (int i = 0; i < 10; ++i) {
    EXPECT_NEAR(streamed.variances[i] / exact.variances[i], 1, 1e-3);
    EXPECT_NEAR(std::abs(streamed.axes.row(i).dot(exact.axes.row(i))), 1, 1e-3);
  }
  EXPECT_TRUE(ValueOrThrow(FitPca(AsSamples(samples), {}, 100 * 200 * sizeof(float))).capped);
}

// The classes differ only along a low-variance column, which PCA would rank last.
TEST(Discriminants, FindThePlantedDirection) {
  Matrix samples = MakeDecayingSamples(400, 10, 4);
  std::vector<int> labels(400);
  for (int i = 0; i < 400; ++i) samples(i, 9) += (labels[i] = i % 2) == 0 ? 0.3F : -0.3F;
  samples.rowwise() -= RowVector(samples.colwise().mean());
  const Matrix fisher = FitDiscriminants(samples, labels, {.count = 5, .between_only = true});
  const Matrix all = FitDiscriminants(samples, labels, {.count = 5});
  EXPECT_GT(std::abs(fisher(0, 9)), 0.95 * fisher.row(0).norm());
  EXPECT_GT(std::abs(all(0, 9)), 0.95 * all.row(0).norm());
  EXPECT_EQ(fisher.rows(), 1);
  EXPECT_EQ(all.rows(), 5);
}

TEST(Clusters, FindsPlantedClustersAndRespectsMinSize) {
  Matrix samples = MakeDecayingSamples(90, 4, 5);
  for (int i = 0; i < 90; ++i) samples(i, 1) += 20 * (i % 3);
  const std::vector<int> groups = FindClusters(samples, 3, 4);
  for (int i = 3; i < 90; ++i) EXPECT_EQ(groups[i], groups[i % 3]);
  EXPECT_THAT(std::vector(groups.begin(), groups.begin() + 3),
              testing::UnorderedElementsAre(0, 1, 2));
  EXPECT_THAT(FindClusters(samples, 3, 50), testing::Each(0));
}

}  // namespace

}  // namespace facespace

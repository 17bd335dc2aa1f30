#include "core/train/methods/whitening.h"

#include <algorithm>
#include <cmath>

#include "core/subspace/discriminant.h"
#include "core/train/methods/augmentation.h"
#include "core/train/synthetic/rng.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr size_t kMaxAugmentedImages = 3000;

// Partially equalizes the weights' variances, which thins the tail of the impostor scores.
constexpr double kFlattening = 0.15;

// Weight of the random projection, relative to a direction with zero within-person variance.
constexpr float kResidualWeight = 0.7F;

// Returns the change in PCA coordinates that AugmentCamera causes, for a subset of `set`.
absl::StatusOr<Matrix> ComputeAugmentationDeltas(const Description& description,
                                                 const TrainingSet& set, const Pca& pca,
                                                 const Matrix& points) {
  const size_t step = set.size() / kMaxAugmentedImages + 1;
  const TrainingSet augmented(std::vector<Example>(set.size() / step),
                              [&](size_t i) -> absl::StatusOr<Crop> {
                                FS_ASSIGN_OR_RETURN(Crop crop, set.Read(i * step));
                                return AugmentCamera(std::move(crop), static_cast<int>(i));
                              });
  FS_ASSIGN_OR_RETURN(Matrix changes,
                      ComputeCoordinates(DescribeSet(augmented, description), pca.mean, pca.axes));
  for (Eigen::Index i = 0; i < changes.rows(); ++i) changes.row(i) -= points.row(i * step);
  return changes;
}

// Returns `count` random rows orthogonal to `axes`, scaled to preserve the residual's norm.
Matrix MakeResidualProjection(const Matrix& axes, Eigen::Index count) {
  Rng rng{4};
  Matrix rows(count, axes.cols());
  for (float& value : std::span(rows.data(), rows.size()))
    value = rng.NextGaussian() / std::sqrt(count);
  const Matrix coefficients = rows * axes.transpose();
  rows.noalias() -= coefficients * axes;
  return rows;
}

}  // namespace

absl::StatusOr<Matrix> FitWhitening(const ChannelRecipe& recipe, const TrainingSet& set,
                                    const Pca& pca) {
  FS_ASSIGN_OR_RETURN(const Matrix points,
                      ComputeCoordinates(DescribeSet(set, recipe.description), pca.mean, pca.axes));
  const Groups people = GroupBy(set);
  const int max_learned_rows = recipe.discriminants * 3 / 4;
  if (people.count() > max_learned_rows) {
    DiscriminantOptions options{recipe.shrinkage, recipe.discriminants, false, kFlattening};
    if (!recipe.description.histograms().landmarks().empty()) {
      FS_ASSIGN_OR_RETURN(options.changes,
                          ComputeAugmentationDeltas(recipe.description, set, pca, points));
    }
    return Matrix(FitDiscriminants(points, people.of, options) * pca.axes);
  }
  const Matrix directions =
      FitDiscriminants(points, people.of, {recipe.shrinkage, max_learned_rows});
  const Eigen::Index residual_rows = recipe.discriminants - directions.rows();
  Matrix rows(recipe.discriminants, pca.axes.cols());
  rows.topRows(directions.rows()) = directions * pca.axes;
  const auto ridge = static_cast<float>(recipe.shrinkage * pca.variances.mean());
  rows.bottomRows(residual_rows) =
      MakeResidualProjection(pca.axes, residual_rows) * (kResidualWeight / std::sqrt(ridge));
  return rows;
}

}  // namespace facespace

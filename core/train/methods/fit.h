// Fits an uncalibrated model to a training set, as a Recipe specifies.

#ifndef FACESPACE_CORE_TRAIN_METHODS_FIT_H_
#define FACESPACE_CORE_TRAIN_METHODS_FIT_H_

#include "core/train/methods/recipe.h"
#include "core/train/methods/train.h"

namespace facespace {

// Records notes and the retained variance in `summary`. Returns DATA_INVALID if `set` is
// insufficient for the recipe.
absl::StatusOr<Spec> FitRecipe(const Recipe& recipe, const TrainingSet& set, TrainSummary& summary,
                               const Progress& progress = {});

Spec::AffineMap PackMap(const Description& description, const RowVector& mean, const Matrix& matrix,
                        Precision precision);
Spec::FaceSpace PackFaceSpace(const Pca& pca, const Description& description, Precision precision);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_FIT_H_

// Cross-validation of a recipe by person.

#ifndef FACESPACE_CORE_TRAIN_METHODS_CROSS_VALIDATE_H_
#define FACESPACE_CORE_TRAIN_METHODS_CROSS_VALIDATE_H_

#include <vector>

#include "core/model/pipeline.h"
#include "core/train/methods/calibrate.h"
#include "core/train/methods/recipe.h"
#include "core/train/methods/training_set.h"

namespace facespace {

struct Split {
  TrainingSet seen;
  TrainingSet held_out;
  bool by_person = false;
};

// Up to `count` splits that hold each image out once: by person if there are three people,
// and otherwise by image. None for a single image.
std::vector<Split> SplitSet(const TrainingSet& set, int count);

struct ProjectedSet {
  LabelledWeights faces;
  std::vector<float> distances;  // From face space.
};

// Projects the images of `set`, or those of a sample of its people if `set` is large.
absl::StatusOr<ProjectedSet> ProjectSet(const Pipeline& pipeline, const TrainingSet& set);

struct CrossValidation {
  std::vector<CalibrationFold> folds;
  std::vector<float> distances;  // From face space, of held-out images.
};

// Skips a round that has too few images for the recipe. Large sets get fewer rounds.
absl::StatusOr<CrossValidation> CrossValidate(const Recipe& recipe, const TrainingSet& set,
                                              const Progress& progress);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_CROSS_VALIDATE_H_

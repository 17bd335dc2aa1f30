// Training of the model's face/non-face test.

#ifndef FACESPACE_CORE_TRAIN_METHODS_FACE_TEST_H_
#define FACESPACE_CORE_TRAIN_METHODS_FACE_TEST_H_

#include <vector>

#include "core/train/methods/recipe.h"
#include "core/train/methods/training_set.h"

namespace facespace {

// The first face space of `spec` must cover the whole face and be trained on `set`. `distances` are
// held-out images' distances from face space, and may be empty.
absl::StatusOr<Spec::FaceTest> FitFaceTest(const Spec& spec, const TrainingSet& set,
                                           std::vector<float> distances);

// Returns `test` with its distance thresholds refitted to `space` and the held-out `distances`.
Spec::FaceTest WithDistanceLimit(Spec::FaceTest test, const Spec::FaceSpace& space,
                                 std::vector<float> distances);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_FACE_TEST_H_

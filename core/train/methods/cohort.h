// Builds the cohort against which similarities are normalised. All functions are deterministic.

#ifndef FACESPACE_CORE_TRAIN_METHODS_COHORT_H_
#define FACESPACE_CORE_TRAIN_METHODS_COHORT_H_

#include <optional>

#include "core/train/methods/calibrate.h"

namespace facespace {

// Clusters one face per person of `faces`, and appends up to `max_count` centroids to `cohort`.
// Each is the mean of at least five people. The oldest centroids make room if the cohort is full.
void AddCentroids(const LabelledWeights& faces, int max_count, v1::Cohort& cohort);

// Returns `base` with the centroids of `faces` added, and with the bias statistics that new faces
// of their population have. Returns nothing if that gives too few centroids.
std::optional<v1::Cohort> FitCohort(const LabelledWeights& faces, const v1::Cohort& base = {});

// Returns the faces whose person index has the remainder `fold` modulo `fold_count` as `held_out`,
// and the others as `seen`.
CalibrationFold SplitFaces(const LabelledWeights& faces, int fold, int fold_count);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_COHORT_H_

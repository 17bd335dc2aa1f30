// Conversion of a TrainingSet to solver input, and subsampling.

#ifndef FACESPACE_CORE_TRAIN_METHODS_SAMPLES_H_
#define FACESPACE_CORE_TRAIN_METHODS_SAMPLES_H_

#include <functional>
#include <string>
#include <vector>

#include "core/features/describe.h"
#include "core/subspace/matrix.h"
#include "core/train/methods/training_set.h"

namespace facespace {

// Calls `visit(i, crop)` concurrently with image `first + i * step`, for i in [0, `count`). Stops
// at the first read error and returns it.
absl::Status ForEachCrop(const TrainingSet& set, size_t first, size_t step, size_t count,
                         const std::function<void(size_t, const Crop&)>& visit);

// `set` must outlive the result.
Samples DescribeSet(const TrainingSet& set, const Description& description,
                    const Progress& progress = {});

// A partition of the examples by label or by view.
struct Groups {
  int count() const { return static_cast<int>(members.size()); }

  std::vector<int> of;                       // Group index per example, in order of appearance.
  std::vector<std::vector<size_t>> members;  // Example indices per group.
};
Groups GroupBy(const TrainingSet& set, std::string Example::* field = &Example::label);

// Returns at most `count` evenly spaced images.
TrainingSet SampleImages(const TrainingSet& set, size_t count);

// Returns about `count` images, from evenly spaced people with up to `images_each` each. Returns
// `set` if it has at most `count` images.
TrainingSet SamplePeople(const TrainingSet& set, size_t count, size_t images_each);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_SAMPLES_H_

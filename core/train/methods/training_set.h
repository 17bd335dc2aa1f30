// Labelled crops with repeatable random access.

#ifndef FACESPACE_CORE_TRAIN_METHODS_TRAINING_SET_H_
#define FACESPACE_CORE_TRAIN_METHODS_TRAINING_SET_H_

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/progress.h"
#include "core/locate/crop.h"
#include "core/train/dataset/dataset.h"
#include "core/train/methods/options.h"

namespace facespace {

struct Example {
  std::string label;
  std::string view{};            // For Method::kViewBased. Empty if unknown.
  std::filesystem::path path{};  // Empty if not loaded from a file.
};

// Immutable and thread-safe. Copies and subsets share the crops.
class TrainingSet {
 public:
  // Must be thread-safe and return the same crop on each call with the same `index`.
  using Reader = std::function<absl::StatusOr<Crop>(size_t index)>;

  TrainingSet(std::vector<Example> examples, Reader reader);
  TrainingSet(std::vector<Example> examples, std::vector<Crop> crops);

  size_t size() const { return examples_.size(); }
  const Example& example(size_t index) const { return examples_[index]; }
  absl::StatusOr<Crop> Read(size_t index) const;

  TrainingSet Subset(std::span<const size_t> indices) const;

  // Returns a copy in which each example's view is the label of the same file in `views`. Returns
  // DATA_INVALID if `views` lacks a file.
  absl::StatusOr<TrainingSet> WithViews(const Dataset& views) const;

 private:
  std::vector<Example> examples_;
  std::vector<size_t> reader_indices_;
  std::shared_ptr<const Reader> reader_;
};

struct LoadedSet {
  TrainingSet set;
  std::vector<SkippedFile> skipped;  // Dataset::skipped, then unreadable and faceless images.
};

// Crops each image according to `options.input`, using a photo's central face. Crops beyond a fixed
// memory budget are reloaded on demand. Returns DATA_INVALID if no image is usable, or if the
// images are uncropped photos and `options` sets neither `input` nor `size`. Without `input`, crops
// that a server exported are taken as the kind of input that they came from.
absl::StatusOr<LoadedSet> LoadTrainingSet(const Dataset& dataset, const TrainOptions& options,
                                          const Progress& progress = {});

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_TRAINING_SET_H_

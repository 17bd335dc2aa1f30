#include "core/train/methods/training_set.h"

#include <map>
#include <numeric>
#include <utility>

#include "proto/errors.h"

namespace facespace {

TrainingSet::TrainingSet(std::vector<Example> examples, Reader reader)
    : examples_(std::move(examples)),
      reader_indices_(examples_.size()),
      reader_(std::make_shared<const Reader>(std::move(reader))) {
  std::ranges::iota(reader_indices_, 0);
}

TrainingSet::TrainingSet(std::vector<Example> examples, std::vector<Crop> crops)
    : TrainingSet(std::move(examples),
                  [crops = std::move(crops)](size_t index) { return crops[index]; }) {}

absl::StatusOr<Crop> TrainingSet::Read(size_t index) const {
  return (*reader_)(reader_indices_[index]);
}

TrainingSet TrainingSet::Subset(std::span<const size_t> indices) const {
  TrainingSet subset({}, Reader());
  subset.reader_ = reader_;
  for (const size_t index : indices) {
    subset.examples_.push_back(examples_[index]);
    subset.reader_indices_.push_back(reader_indices_[index]);
  }
  return subset;
}

absl::StatusOr<TrainingSet> TrainingSet::WithViews(const Dataset& views) const {
  const auto resolve = [](const std::filesystem::path& path) {
    std::error_code error;
    return std::filesystem::weakly_canonical(path, error);
  };
  std::map<std::filesystem::path, std::string> view_of;
  for (const LabelledImage& image : views.images) view_of[resolve(image.path)] = image.label;
  TrainingSet set = *this;
  for (Example& example : set.examples_) {
    const auto view = view_of.find(resolve(example.path));
    if (view == view_of.end()) {
      return Error(v1::DATA_INVALID, "the list has no entry for ", example.path.string());
    }
    example.view = view->second;
  }
  return set;
}

}  // namespace facespace

#include "core/train/eval/evaluation_set.h"

#include <map>
#include <utility>

#include "core/train/methods/train.h"
#include "proto/errors.h"

namespace facespace {

EvaluationSet::EvaluationSet(Protocol protocol, LoadedSet loaded)
    : protocol_(std::move(protocol)), loaded_(std::move(loaded)) {
  std::map<std::pair<std::string, std::string>, size_t> found;
  for (size_t i = 0; i < loaded_.set.size(); ++i) {
    found.emplace(std::pair(loaded_.set.example(i).path, loaded_.set.example(i).label), i);
  }
  std::map<std::string, int> numbers;
  for (const LabelledImage& each : protocol_.dataset.images) {
    people_.push_back(numbers.emplace(each.label, numbers.size()).first->second);
    const auto entry = found.find({each.path, each.label});
    loaded_indices_.push_back(entry == found.end() ? std::nullopt : std::optional(entry->second));
  }
}

absl::StatusOr<EvaluationSet> EvaluationSet::Load(Protocol protocol, const TrainOptions& options,
                                                  bool training, const Progress& progress) {
  if (protocol.pairs.empty() && protocol.members.empty()) {
    return Error(v1::DATA_INVALID, "no enrolled person has an image left to test with (",
                 protocol.description, ")");
  }
  if (training && protocol.gallery.empty()) {
    return Error(v1::DATA_INVALID, "every person is in a tested pair, so none is left to train ",
                 "on; test some folds with --folds, or give --model");
  }
  std::vector<bool> needed(protocol.dataset.images.size(), protocol.pairs.empty());
  for (const size_t image : protocol.gallery) needed[image] = needed[image] || training;
  for (const ImagePair& pair : protocol.pairs) needed[pair.first] = needed[pair.second] = true;
  Dataset required{{}, protocol.dataset.skipped};
  for (size_t i = 0; i < needed.size(); ++i) {
    if (needed[i]) required.images.push_back(protocol.dataset.images[i]);
  }
  FS_ASSIGN_OR_RETURN(LoadedSet loaded, LoadTrainingSet(required, options, progress));
  return EvaluationSet(std::move(protocol), std::move(loaded));
}

absl::StatusOr<std::shared_ptr<const Model>> EvaluationSet::TrainOn(
    std::span<const size_t> images, const TrainOptions& options, const Progress& progress) const {
  std::vector<size_t> indices;
  for (const size_t index : images) {
    if (usable(index)) indices.push_back(*loaded_indices_[index]);
  }
  TrainingSet set = loaded_.set.Subset(indices);
  if (views_ && options.method == Method::kViewBased) {
    FS_ASSIGN_OR_RETURN(set, set.WithViews(*views_));
  }
  FS_ASSIGN_OR_RETURN(const TrainedModel trained, Train(set, options, progress));
  return Model::Parse(trained.bytes);
}

}  // namespace facespace

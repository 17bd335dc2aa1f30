// The crops of a protocol's images, read once and shared by all evaluated models.

#ifndef FACESPACE_CORE_TRAIN_EVAL_EVALUATION_SET_H_
#define FACESPACE_CORE_TRAIN_EVAL_EVALUATION_SET_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/progress.h"
#include "core/model/model.h"
#include "core/train/eval/protocol.h"
#include "core/train/methods/training_set.h"

namespace facespace {

// Images are identified by their index in the protocol. Immutable and thread-safe.
class EvaluationSet {
 public:
  // Reads the images as `options` says. Without `training`, leaves out those that only train.
  static absl::StatusOr<EvaluationSet> Load(Protocol protocol, const TrainOptions& options,
                                            bool training, const Progress& progress = {});

  // With the views that TrainingSet::WithViews gives the protocol's gallery.
  void SetViews(Dataset views) { views_ = std::move(views); }

  const Protocol& protocol() const { return protocol_; }
  const std::vector<SkippedFile>& skipped() const { return loaded_.skipped; }
  const LabelledImage& image(size_t index) const { return protocol_.dataset.images[index]; }
  int person(size_t index) const { return people_[index]; }  // From 0.

  // False where the file cannot be read or shows no face.
  bool usable(size_t index) const { return loaded_indices_[index].has_value(); }
  absl::StatusOr<Crop> Read(size_t index) const {
    return loaded_.set.Read(*loaded_indices_[index]);
  }

  // From the usable ones of `images`.
  absl::StatusOr<std::shared_ptr<const Model>> TrainOn(std::span<const size_t> images,
                                                       const TrainOptions& options,
                                                       const Progress& progress) const;

 private:
  EvaluationSet(Protocol protocol, LoadedSet loaded);

  Protocol protocol_;
  LoadedSet loaded_;
  std::optional<Dataset> views_;
  std::vector<int> people_;
  std::vector<std::optional<size_t>> loaded_indices_;  // In the loaded set.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_EVAL_EVALUATION_SET_H_

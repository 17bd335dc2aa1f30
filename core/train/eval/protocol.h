// Which images train, which are enrolled and which are asked about.

#ifndef FACESPACE_CORE_TRAIN_EVAL_PROTOCOL_H_
#define FACESPACE_CORE_TRAIN_EVAL_PROTOCOL_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/train/dataset/dataset.h"
#include "core/train/dataset/pairs.h"

namespace facespace {

// The numbers are indices of the data set's images.
struct Protocol {
  std::string description;
  Dataset dataset;
  std::vector<size_t> gallery{};    // Trained on, where a model is trained, and enrolled.
  std::vector<size_t> members{};    // Probes of enrolled people.
  std::vector<size_t> strangers{};  // Probes of other people, in ascending order.
  bool leave_one_out = false;       // Each member leaves the gallery while it is the probe.
  std::vector<ImagePair> pairs{};   // If there are any, the gallery is only trained on.
};

// Each person's `first` images are enrolled, or half of them, and the rest are probes. The
// `strangers` people with the fewest images, or a quarter of all, are not enrolled.
absl::StatusOr<Protocol> SplitByPerson(Dataset dataset, std::optional<int> first,
                                       std::optional<int> strangers);

// A probe whose label the gallery lacks is a stranger.
Protocol GalleryAndProbes(Dataset gallery, const Dataset& probes);

// A person's only image is enrolled, but is no probe.
Protocol LeaveOneOut(Dataset dataset);

// The pairs of `folds`, counted from 1, or of all folds. The people in none of those pairs are
// there to train on.
absl::StatusOr<Protocol> PairsOfFolds(Dataset dataset, std::vector<ImagePair> pairs,
                                      std::span<const int> folds);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_EVAL_PROTOCOL_H_

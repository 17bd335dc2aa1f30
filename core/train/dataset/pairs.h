// Pair files in the format of Labeled Faces in the Wild.

#ifndef FACESPACE_CORE_TRAIN_DATASET_PAIRS_H_
#define FACESPACE_CORE_TRAIN_DATASET_PAIRS_H_

#include <cstddef>
#include <filesystem>
#include <vector>

#include "core/train/dataset/dataset.h"

namespace facespace {

struct ImagePair {
  size_t first = 0;  // Indices into Dataset::images. Equal labels make a genuine pair.
  size_t second = 0;
  int fold = 0;  // From 0.
};

// The first line gives the folds, if more than one, and the pairs of each kind in a fold. The
// others are "NAME i j" or "NAME i OTHER j". Image i of NAME is the one in `dataset` whose file
// name ends in that number, as NAME_0007.jpg and 7.pgm do. Fails with DATA_INVALID, naming the
// line.
absl::StatusOr<std::vector<ImagePair>> ReadPairs(const std::filesystem::path& file,
                                                 const Dataset& dataset);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DATASET_PAIRS_H_

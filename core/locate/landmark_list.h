// Reads landmark annotations in the format of lfw-landmarks.csv.

#ifndef FACESPACE_CORE_LOCATE_LANDMARK_LIST_H_
#define FACESPACE_CORE_LOCATE_LANDMARK_LIST_H_

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "core/locate/crop.h"

namespace facespace {

struct LandmarkRecord {
  std::filesystem::path image;  // Relative, such as "Person/Person_0001.jpg".
  Box box;
  Landmarks landmarks;
};

// Reads a CSV file whose rows, after a header, hold a path, a box's left, top, right and bottom,
// and x and y of each landmark. Fails as ReadFile does, or with DATA_INVALID.
absl::StatusOr<std::vector<LandmarkRecord>> ReadLandmarkList(const std::filesystem::path& csv);

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_LANDMARK_LIST_H_

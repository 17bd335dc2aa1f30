// Lists and loads the public data's photos.

#ifndef FACESPACE_TESTS_CORE_LOCATE_PUBLIC_PHOTOS_H_
#define FACESPACE_TESTS_CORE_LOCATE_PUBLIC_PHOTOS_H_

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/file.h"
#include "core/locate/landmark_list.h"
#include "core/locate/similarity_transform.h"
#include "core/train/detector/detector_dataset.h"
#include "proto/limits.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {

using Paths = std::vector<std::filesystem::path>;

// The frame of the central face of an LFW photo, to within about 10%.
inline constexpr SimilarityTransform kLfwFrame{101, {125, 134}};

inline std::string ReadImageFile(const std::filesystem::path& file) {
  return ValueOrThrow(ReadFile(file, kMaxImageBytes));
}

inline GreyImage LoadImage(const std::filesystem::path& file) {
  return ValueOrThrow(DecodeImage(ReadImageFile(file)));
}

inline Paths ListImageFiles(std::string_view directory) {
  Paths files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(GetDataPath(directory))) {
    const bool is_readme = entry.path().stem() == "README" || entry.path().extension() == ".txt";
    if (entry.is_regular_file() && !is_readme) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

// Every `step`th photo of the people of folds 7 and 8.
inline Paths ListHeldOutPhotos(size_t step = 1) {
  static const std::set<std::string> kPeople = ValueOrThrow(ListHeldOutPeople(GetDataPath(""), 6));
  Paths photos = ListImageFiles("lfw");
  size_t seen = 0;
  std::erase_if(photos, [&](const std::filesystem::path& photo) {
    return !kPeople.contains(photo.parent_path().filename()) || seen++ % step != 0;
  });
  return photos;
}

// Returns the model-labelled landmarks of LFW's photos, by path.
inline std::map<std::filesystem::path, Landmarks> ReadLfwLandmarks() {
  std::map<std::filesystem::path, Landmarks> labels;
  for (const LandmarkRecord& photo :
       ValueOrThrow(ReadLandmarkList(GetDataPath("lfw-landmarks.csv")))) {
    labels[GetDataPath("lfw") / photo.image] = photo.landmarks;
  }
  return labels;
}

}  // namespace facespace

#endif  // FACESPACE_TESTS_CORE_LOCATE_PUBLIC_PHOTOS_H_

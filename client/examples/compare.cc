// compare PHOTO PHOTO says whether they show one person, by the core library and with no server.

#include <iostream>

#include "core/base/file.h"
#include "core/gallery/gallery.h"
#include "core/locate/find_faces.h"
#include "core/stock/stock_model.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace {

namespace fs = facespace;

absl::StatusOr<std::vector<float>> WeightsOf(const fs::Model& model, const char* path) {
  FS_ASSIGN_OR_RETURN(const std::string bytes, fs::ReadFile(path, fs::kMaxImageBytes));
  FS_ASSIGN_OR_RETURN(const fs::FoundFaces found, fs::FindFaces(model.input_kind(), {bytes}));
  FS_ASSIGN_OR_RETURN(const fs::FoundFace face, fs::ChooseFace(found, fs::FaceChoice::kLargest));
  return model.Project(face.crop).weights;
}

absl::StatusOr<bool> ShowOnePerson(const char* first_path, const char* second_path) {
  FS_ASSIGN_OR_RETURN(const auto model, fs::Model::Parse(fs::StockModelBytes()));
  FS_ASSIGN_OR_RETURN(const auto first, WeightsOf(*model, first_path));
  FS_ASSIGN_OR_RETURN(const auto second, WeightsOf(*model, second_path));
  const auto gallery = fs::GalleryWriter(model).Publish();
  return gallery->Compare(first, second, {.false_match_rate = 0.001}).match.has_value();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: compare PHOTO PHOTO\n";
    return 2;
  }
  const absl::StatusOr<bool> same = ShowOnePerson(argv[1], argv[2]);
  if (!same.ok()) {
    std::cerr << same.status().message() << '\n';
    return 1;
  }
  std::cout << (*same ? "one person\n" : "not shown to be one person\n");
  return 0;
}

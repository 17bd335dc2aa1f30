// train_and_identify DATA NAME IMAGE PROBE trains a model on the directory DATA, enrols IMAGE as
// NAME, and prints who is in PROBE. It uses the core library and no server.

#include <iostream>

#include "core/base/file.h"
#include "core/gallery/gallery.h"
#include "core/locate/find_faces.h"
#include "core/train/trainer.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace {

namespace fs = facespace;

// Returns the weight vector of the largest face in the image file at `path`.
absl::StatusOr<std::vector<float>> ProjectFace(const fs::Model& model, const char* path) {
  FS_ASSIGN_OR_RETURN(const std::string bytes, fs::ReadFile(path, fs::kMaxImageBytes));
  FS_ASSIGN_OR_RETURN(const fs::FoundFaces found, fs::FindFaces(model.input_kind(), {bytes}));
  FS_ASSIGN_OR_RETURN(const fs::FoundFace face, fs::ChooseFace(found, fs::FaceChoice::kLargest));
  return model.Project(face.crop).weights;
}

absl::Status Run(const char* data_path, const char* name, const char* image_path,
                 const char* probe_path) {
  // Train. For uncropped photos, pass {.input = fs::InputKind::kPhoto} as the options.
  FS_ASSIGN_OR_RETURN(const fs::TrainingResult trained, fs::TrainFromPath(data_path));
  FS_ASSIGN_OR_RETURN(const auto model, fs::Model::Parse(trained.model_bytes));
  std::cout << "trained on " << trained.summary.image_count << " images\n";

  // Enrol. The caller chooses the positive subject and face ids, and maps them to names.
  fs::GalleryWriter writer(model);
  FS_ASSIGN_OR_RETURN(const auto enrolled, ProjectFace(*model, image_path));
  writer.Add(/*subject=*/1, /*face=*/1, enrolled);
  const auto gallery = writer.Publish();

  // Identify.
  FS_ASSIGN_OR_RETURN(const auto probe, ProjectFace(*model, probe_path));
  const fs::Decision decision = gallery->Identify(probe, {.false_match_rate = 0.01});
  std::cout << (decision.match ? name : "unknown") << '\n';
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: train_and_identify DATA NAME IMAGE PROBE\n";
    return 2;
  }
  const absl::Status status = Run(argv[1], argv[2], argv[3], argv[4]);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

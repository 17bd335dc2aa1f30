// facespace-calibrate-stock stock|sface DATA_DIRECTORY OUTPUT writes that model's calibration.
// DATA_DIRECTORY contains `lfw` and `utkface`, and for sface also `lfw-pairs.txt` and `models`.

#include <array>
#include <iostream>

#include "core/base/file.h"
#include "core/gallery/similarity.h"
#include "core/model/inherit_calibration.h"
#include "core/model/sface_model.h"
#include "core/stock/named_models.h"
#include "core/train/eval/protocol.h"
#include "core/train/stock/sface_calibration.h"
#include "core/train/stock/stock_calibration.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

// The file's impostor scale was cross-validated without a cohort. Normalisation narrows it by this
// factor on LFW's folds 5 and 6, under the stock recipe trained without their people.
Spec ReadNormalizedStockSpec() {
  constexpr float kNormalizedScaleRatio = 0.96F;
  Spec spec = ReadStockSpec();
  v1::MatchCalibration& calibration = *spec.mutable_calibration();
  const float reduction = (1 - kNormalizedScaleRatio) * calibration.impostor_scale();
  calibration.set_impostor_scale(calibration.impostor_scale() - reduction);
  calibration.set_impostor_origin(calibration.impostor_origin() + kMedianImpostorScore * reduction);
  return spec;
}

absl::Status WriteStockCalibration(const std::filesystem::path& data_directory,
                                   const std::filesystem::path& output) {
  const Spec spec = ReadNormalizedStockSpec();
  FS_ASSIGN_OR_RETURN(const Dataset utkface, ReadDataset(data_directory / "utkface"));
  FS_ASSIGN_OR_RETURN(const Dataset lfw, ReadDataset(data_directory / "lfw"));
  FS_ASSIGN_OR_RETURN(const LoadedSet loaded, LoadTrainingSet(lfw, {.input = InputKind::kPhoto}));
  FS_ASSIGN_OR_RETURN(const v1::MatchCalibration calibration,
                      BuildStockCalibration(spec, loaded.set, SplitUtkFace(utkface).cohort));
  return WriteFileAtomically(output, calibration.SerializeAsString());
}

// The people of LFW's folds 7 and 8 are left out, so that the shipped model can be tested on them.
absl::Status WriteSFaceCalibration(const std::filesystem::path& data_directory,
                                   const std::filesystem::path& output) {
  FS_ASSIGN_OR_RETURN(std::string onnx,
                      ReadFile(data_directory / "models" / kSFaceNetworkFile.name, kMaxModelBytes));
  FS_ASSIGN_OR_RETURN(const Dataset lfw, ReadDataset(data_directory / "lfw"));
  FS_ASSIGN_OR_RETURN(auto pairs, ReadPairs(data_directory / "lfw-pairs.txt", lfw));
  FS_ASSIGN_OR_RETURN(const Protocol protocol,
                      PairsOfFolds(lfw, std::move(pairs), std::array{7, 8}));
  Dataset training;
  for (const size_t i : protocol.gallery) training.images.push_back(protocol.dataset.images[i]);
  FS_ASSIGN_OR_RETURN(const LoadedSet loaded,
                      LoadTrainingSet(training, {.input = InputKind::kPhoto}));
  FS_ASSIGN_OR_RETURN(const Dataset utkface, ReadDataset(data_directory / "utkface"));
  FS_ASSIGN_OR_RETURN(const TrainingSet cohort, LoadUtkFacePeople(SplitUtkFace(utkface).cohort));
  FS_ASSIGN_OR_RETURN(const Spec spec, BuildSFaceCalibration(std::move(onnx), loaded.set, cohort));
  return WriteFileAtomically(output, spec.SerializeAsString());
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) {
  if (argc != 4 || !facespace::IsModelName(argv[1])) {
    std::cerr << "usage: facespace-calibrate-stock stock|sface DATA_DIRECTORY OUTPUT\n";
    return 2;
  }
  const absl::Status status = argv[1] == std::string_view(facespace::kStockModelName)
                                  ? facespace::WriteStockCalibration(argv[2], argv[3])
                                  : facespace::WriteSFaceCalibration(argv[2], argv[3]);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

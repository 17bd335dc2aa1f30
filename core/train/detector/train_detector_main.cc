// Trains the detector's networks and writes the files that the next build embeds.

#include <CLI/CLI.hpp>
#include <cstdio>

#include "core/base/file.h"
#include "core/locate/built_in_detector.h"
#include "core/train/detector/train_stage.h"
#include "proto/errors.h"

namespace facespace {
namespace {

struct Options {
  std::string data;
  std::string out;
  std::string cascade;
  std::vector<std::string> stages{"proposal", "refinement", "landmark"};
  int folds = 6;
  float step_scale = 1;
};

absl::Status TrainDetector(const Options& options) {
  FS_ASSIGN_OR_RETURN(DetectorDataset dataset, LoadDetectorDataset(options.data, options.folds));
  std::fprintf(stderr, "training on %zu photos\n", dataset.photos.size());
  const bool is_robust = options.cascade == "robust";
  if (is_robust) AddRobustImages(dataset);
  const CascadeNetworks& upright = BuiltInDetector::Get().upright().networks();
  CascadeNetworks networks = is_robust ? BuiltInDetector::Get().robust().networks() : upright;
  for (const auto& [stage, name, network] :
       {std::tuple{CascadeStage::kProposal, "proposal", &CascadeNetworks::proposal},
        {CascadeStage::kRefinement, "refinement", &CascadeNetworks::refinement},
        {CascadeStage::kLandmark, "landmark", &CascadeNetworks::landmark}}) {
    if (!std::ranges::contains(options.stages, name)) continue;
    const auto print = [label = name](const TrainingReport& report) {
      std::fprintf(stderr, "%s %3.0f%%: loss %.4f, landmark error %.4f, %zu negatives\n", label,
                   100 * report.done, report.face_loss, report.landmark_error, report.negatives);
    };
    // The robust cascade's last two stages are fine-tuned from the upright one's.
    const bool fine_tunes = is_robust && stage != CascadeStage::kProposal;
    TrainStage(is_robust ? CascadeKind::kRobust : CascadeKind::kUpright, stage,
               fine_tunes ? upright.*network : Network(), dataset, options.step_scale, print,
               networks);
    FS_RETURN_IF_ERROR(WriteFileAtomically(Cat(options.out, "/", name, ".f32"),
                                           SerializeNetwork(networks.*network)));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) {
  facespace::Options options;
  CLI::App app("Trains the face detector and its landmark predictor.");
  app.option_defaults()->always_capture_default();
  app.add_option("DATA", options.data, "Holds lfw/, lfw-landmarks.csv and lfw-pairs.txt")
      ->required();
  app.add_option("--cascade", options.cascade, "The cascade to train")
      ->required()
      ->check(CLI::IsMember({"upright", "robust"}));
  app.add_option("--out", options.out, "The output directory: core/locate/weights/CASCADE")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("--stages", options.stages,
                 "The stages to train; the others keep the built-in weights")
      ->check(CLI::IsMember(options.stages));
  app.add_option("--folds", options.folds, "Exclude the people of later folds")
      ->check(CLI::Range(1, 10));
  app.add_option("--step-scale", options.step_scale, "Multiplies the number of steps")
      ->check(CLI::Range(0.001, 100.0));
  CLI11_PARSE(app, argc, argv);
  const absl::Status status = facespace::TrainDetector(options);
  if (!status.ok()) std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}

#include <iostream>

#include "core/base/file.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/flags.h"
#include "core/train/methods/recalibrate.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

struct CalibrateFlags {
  std::string model;
  std::string data;
  std::string out;
};

absl::Status RunCalibrate(const CalibrateFlags& flags, ProgressBar& bar) {
  FS_RETURN_IF_ERROR(CheckOutputs({flags.out}, flags.data));
  FS_ASSIGN_OR_RETURN(const std::string file, ReadModelBytes(flags.model));
  const auto original = Model::Parse(file);
  FS_RETURN_IF_ERROR(Annotate(original.status(), flags.model));
  FS_ASSIGN_OR_RETURN(const Dataset dataset, ReadDataset(flags.data));
  FS_ASSIGN_OR_RETURN(
      const LoadedSet loaded,
      LoadTrainingSet(dataset, {.input = (*original)->input_kind()}, bar.callback()));
  PrintSkipped(loaded.skipped, bar);
  FS_ASSIGN_OR_RETURN(const std::string calibrated, Recalibrate(file, loaded.set));
  return WriteCalibratedModel(calibrated, loaded.set, flags.out);
}

}  // namespace

absl::Status WriteCalibratedModel(const std::string& bytes, const TrainingSet& set,
                                  const std::string& out) {
  constexpr int kRecommendedPersonCount = 50;
  FS_ASSIGN_OR_RETURN(const auto model, Model::Parse(bytes));
  FS_RETURN_IF_ERROR(WriteFileAtomically(out, bytes));

  const int person_count = GroupBy(set).count();
  PrintFact("Images", Cat(set.size(), " of ", person_count, " people"));
  PrintFact("Cohort", DescribeCohort(*model));
  PrintFact("Model id", model->id());
  PrintFact("Wrote", out);
  if (person_count < kRecommendedPersonCount) {
    std::cerr << "note: with fewer than " << kRecommendedPersonCount
              << " people, the thresholds are conservative and name fewer members\n";
  }
  return absl::OkStatus();
}

Command AddCalibrate(CLI::App& app) {
  const auto flags = std::make_shared<CalibrateFlags>();
  CLI::App* parser = app.add_subcommand(
      "calibrate", "Rebuild a model's cohort and thresholds from your own people");
  AddPath(*parser, "MODEL", flags->model, "", "A model file, stock or sface")->required();
  AddData(*parser, flags->data);
  AddPath(*parser, "--out", flags->out, "FILE", "The model file to write")->required();
  parser->footer(
      "DATA should show people whom MODEL was not trained on, as its cameras will see them.\n"
      "Example:\n"
      "  facespace-model calibrate stock staff/ --out staff.model");
  return MakeCommand(parser, flags, RunCalibrate);
}

}  // namespace facespace

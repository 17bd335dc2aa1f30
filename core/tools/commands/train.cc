#include "core/train/methods/train.h"

#include <chrono>
#include <iostream>

#include "absl/strings/str_format.h"
#include "core/base/file.h"
#include "core/base/unicode.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/flags.h"
#include "core/train/eval/format.h"
#include "proto/errors.h"

namespace facespace {
namespace {

struct TrainFlags {
  std::string data;
  std::string out;
  TrainingFlags training;
};

absl::Status RunTrain(const TrainFlags& flags, ProgressBar& bar) {
  const auto start = std::chrono::steady_clock::now();
  const TrainOptions& options = flags.training.options;
  FS_RETURN_IF_ERROR(CheckOptions(options));
  FS_RETURN_IF_ERROR(CheckOutputs({flags.out}, flags.data));
  FS_ASSIGN_OR_RETURN(const Dataset dataset, ReadDataset(flags.data));
  FS_ASSIGN_OR_RETURN(const std::optional<Dataset> views, ReadViews(flags.training));
  FS_ASSIGN_OR_RETURN(LoadedSet loaded, LoadTrainingSet(dataset, options, bar.callback()));
  PrintSkipped(loaded.skipped, bar);
  if (views) {
    FS_ASSIGN_OR_RETURN(loaded.set, loaded.set.WithViews(*views));
  }
  FS_ASSIGN_OR_RETURN(const TrainedModel trained, Train(loaded.set, options, bar.callback()));
  FS_ASSIGN_OR_RETURN(const auto model, Model::Parse(trained.bytes));
  FS_RETURN_IF_ERROR(WriteFileAtomically(flags.out, trained.bytes));
  bar.Clear();

  const TrainSummary& summary = trained.summary;
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  PrintFact("Images",
            Cat(summary.images, " of ", summary.people, summary.people == 1 ? " person" : " people",
                summary.resized > 0 ? Cat(", ", summary.resized, " resized") : "",
                loaded.skipped.empty() ? "" : Cat("; ", loaded.skipped.size(), " skipped")));
  PrintFact("Method", Cat(DescribeMethod(*model), ", ", GetName(InputNames(), model->input_kind()),
                          " input at ", FormatSize(summary.size)));
  PrintFact("Components",
            Cat(summary.dimensions,
                summary.variance_kept
                    ? Cat(", with ", FormatPercent(*summary.variance_kept), " of the variance")
                    : ""));
  PrintFact("Thresholds", model->adapted() ? "the base model's"
                          : summary.folds > 0
                              ? Cat("from ", summary.folds, "-fold cross-validation")
                              : "cautious: too few people to cross-validate");
  PrintFact("Model id", model->id());
  PrintFact("Wrote", absl::StrFormat("%s (%.1f MB) in %.1f s", flags.out,
                                     trained.bytes.size() / 1e6, took.count()));
  for (const std::string& note : summary.notes)
    std::cerr << "note: " << EscapeForTerminal(note) << '\n';
  return absl::OkStatus();
}

}  // namespace

Command AddTrain(CLI::App& app) {
  const auto flags = std::make_shared<TrainFlags>();
  CLI::App* parser = app.add_subcommand("train", "Train a model on labelled images");
  AddData(*parser, flags->data);
  AddPath(*parser, "--out", flags->out, "FILE", "The model file to write")->required();
  AddTrainingFlags(*parser, flags->training);
  parser->footer(
      "Examples:\n"
      "  facespace-model train faces/ --out faces.model\n"
      "  facespace-model train snapshots/ --input photo --out faces.model\n"
      "  facespace-model train list.csv --method eigenfaces --variance 0.95 --out faces.model");
  return MakeCommand(parser, flags, RunTrain);
}

}  // namespace facespace

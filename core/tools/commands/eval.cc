#include <iostream>

#include "core/tools/commands/command.h"
#include "core/tools/commands/trial_flags.h"
#include "core/train/eval/format.h"
#include "core/train/eval/group_rates.h"
#include "proto/errors.h"

namespace facespace {
namespace {

struct EvalFlags {
  TrialFlags trial;
  std::vector<int> sweep;
  bool json = false;
  bool by_group = false;
  std::string groups;
};

absl::Status RunGroupEval(const EvalFlags& flags, ProgressBar& bar) {
  EvalOptions options = flags.trial.options;
  FS_ASSIGN_OR_RETURN(options.model, LoadModel(flags.trial.model));
  FS_ASSIGN_OR_RETURN(Dataset people, ReadDataset(flags.trial.data));
  Dataset groups = people;
  if (flags.by_group) {
    for (LabelledImage& image : people.images) image.label = image.path.string();
  } else {
    FS_ASSIGN_OR_RETURN(groups, ReadDataset(flags.groups));
  }
  FS_ASSIGN_OR_RETURN(
      const LoadedSet loaded,
      LoadTrainingSet(people, {.input = options.model->input_kind()}, bar.callback()));
  PrintSkipped(loaded.skipped, bar);
  const absl::StatusOr<TrainingSet> set = loaded.set.WithViews(groups);
  FS_RETURN_IF_ERROR(Annotate(set.status(), "--groups"));
  FS_ASSIGN_OR_RETURN(const std::vector<GroupRates> rates,
                      MeasureGroupRates(*set, options, bar.callback()));
  bar.Clear();
  std::cout << (flags.json ? FormatGroupJson(rates) : FormatGroupTable(rates, options));
  return absl::OkStatus();
}

absl::Status RunEval(const EvalFlags& flags, ProgressBar& bar) {
  if (flags.by_group || !flags.groups.empty()) return RunGroupEval(flags, bar);
  FS_ASSIGN_OR_RETURN(const Trial trial, PrepareTrial(flags.trial, false, bar));
  FS_ASSIGN_OR_RETURN(const std::vector<Evaluation> sweep,
                      Sweep(trial.evaluation_set, trial.options, flags.sweep, bar.callback()));
  FS_ASSIGN_OR_RETURN(const Evaluation result,
                      Evaluate(trial.evaluation_set, trial.options, bar.callback()));
  bar.Clear();
  std::cout << (flags.json ? FormatEvaluationJson : FormatEvaluationTable)(trial.evaluation_set,
                                                                           result, sweep);
  return absl::OkStatus();
}

}  // namespace

Command AddEval(CLI::App& app) {
  const auto flags = std::make_shared<EvalFlags>();
  CLI::App* parser = app.add_subcommand("eval", "Measure a method or a model on labelled images");
  AddTrialFlags(*parser, flags->trial);
  const auto set_sweep = [&sweep = flags->sweep](const std::vector<std::string>& counts) {
    for (const std::string& count : counts) sweep.push_back(ParseComponents("--sweep", count));
  };
  AddList(*parser, "--sweep", set_sweep, "Also try these component counts, as 5,20,all")
      ->type_name("N,N");
  CLI::Option* groups =
      AddPath(*parser, "--groups", flags->groups, "DATA",
              "Report rates within groups, whose names label the same images here");
  CLI::Option* by_group = parser->add_flag(
      "--by-group", flags->by_group, "The same if DATA's labels are groups, of one image a person");
  for (CLI::Option* option : {groups, by_group->excludes(groups)}) {
    option->group("Protocol")
        ->needs("--model")
        ->excludes("--first", "--strangers", "--probes", "--leave-one-out", "--pairs", "--sweep");
  }
  parser->add_flag("--json", flags->json, "Print one JSON object, with the curves and confusions");
  parser->footer(
      "Examples:\n"
      "  facespace-model eval faces/\n"
      "  facespace-model eval orl/ --first 5 --method eigenfaces --sweep 5,10,20,40,all\n"
      "  facespace-model eval snapshots/ --model stock --first 1 --strangers 10\n"
      "  facespace-model eval utkface/ --model stock --by-group\n"
      "  facespace-model eval lfw/ --pairs pairs.txt --folds 9,10 --input photo");
  return MakeCommand(parser, flags, RunEval);
}

}  // namespace facespace

#include "core/tools/commands/trial_flags.h"

#include <iostream>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/tools/commands/command.h"
#include "core/train/methods/train.h"
#include "proto/errors.h"

namespace facespace {
namespace {

absl::StatusOr<Protocol> ReadProtocol(const TrialFlags& flags) {
  FS_ASSIGN_OR_RETURN(Dataset dataset, ReadDataset(flags.data));
  if (flags.leave_one_out) return LeaveOneOut(std::move(dataset));
  if (!flags.probes.empty()) {
    FS_ASSIGN_OR_RETURN(const Dataset probes, ReadDataset(flags.probes));
    return GalleryAndProbes(std::move(dataset), probes);
  }
  if (!flags.pairs.empty()) {
    FS_ASSIGN_OR_RETURN(std::vector<ImagePair> pairs, ReadPairs(flags.pairs, dataset));
    return PairsOfFolds(std::move(dataset), std::move(pairs), flags.folds);
  }
  // Published protocols that name the first N images hold nobody out.
  const std::optional<int> strangers = flags.first ? flags.strangers.value_or(0) : flags.strangers;
  return SplitByPerson(std::move(dataset), flags.first, strangers);
}

}  // namespace

void AddTrialFlags(CLI::App& parser, TrialFlags& flags) {
  AddData(parser, flags.data);
  CLI::Option* first =
      AddCount(parser, "--first", flags.first, 1, 1'000'000,
               "Enrol each person's first N images and probe with the rest (default: half)");
  CLI::Option* strangers = AddCount(
      parser, "--strangers", flags.strangers, 0, 1'000'000,
      "Keep N people out of training and the gallery (default: a quarter; with --first, 0)");
  CLI::Option* probes =
      AddPath(parser, "--probes", flags.probes, "DATA", "Enrol all of DATA, and probe with these")
          ->excludes(first, strangers);
  CLI::Option* leave = parser
                           .add_flag("--leave-one-out", flags.leave_one_out,
                                     "Probe with each image, after training again without it")
                           ->excludes(first, strangers, probes);
  CLI::Option* pairs =
      AddPath(parser, "--pairs", flags.pairs, "FILE", "Judge the pairs in an LFW pair file")
          ->excludes(first, strangers, probes, leave);
  const auto set_folds = [&flags](const std::vector<std::string>& numbers) {
    for (const std::string& number : numbers) {
      if (!absl::SimpleAtoi(number, &flags.folds.emplace_back())) {
        throw CLI::ValidationError("--folds", "give the folds' numbers, as 9,10");
      }
    }
  };
  CLI::Option* folds =
      AddList(parser, "--folds", set_folds, "Only these folds; the other people train")
          ->type_name("N,N")
          ->needs(pairs);
  for (CLI::Option* option : {first, strangers, probes, leave, pairs, folds})
    option->group("Protocol");

  CLI::Option* model = AddPath(parser, "--model", flags.model, "stock|sface|FILE",
                               "Judge this model instead of training one");
  for (CLI::Option* option : AddTrainingFlags(parser, flags.training)) model->excludes(option);
  AddCount(parser, "--max-rank", flags.options.max_rank, 1, 1000,
           "The last rank to report (default: 10)");
  const auto set_rate = [&flags](double rate) {
    if (!(rate > 0 && rate < 1)) {
      throw CLI::ValidationError("--false-match-rate", "give a share between 0 and 1, as 0.01");
    }
    flags.options.identify_rate = flags.options.verify_rate = rate;
  };
  parser
      .add_option_function<double>("--false-match-rate", set_rate,
                                   "What verdicts ask for (default: Identify 0.01, Verify 0.001)")
      ->type_name("F");
}

absl::StatusOr<Trial> PrepareTrial(const TrialFlags& flags, bool always_trains, ProgressBar& bar) {
  EvalOptions options = flags.options;
  options.training = flags.training.options;
  // Pair files are LFW's, whose people the stock model has seen.
  if (!flags.pairs.empty() && !options.training.base) options.training.from_scratch = true;
  FS_RETURN_IF_ERROR(CheckOptions(options.training));
  if (!flags.model.empty()) {
    FS_ASSIGN_OR_RETURN(options.model, LoadModel(flags.model));
    options.training.input = options.model->input_kind();
    if (!IsModelName(flags.model) || !flags.pairs.empty()) {
      std::cerr << "note: these figures hold only if the model was not trained on the probes"
                << (IsModelName(flags.model) ? "; stock and sface have both seen LFW\n" : "\n");
    }
  }
  FS_ASSIGN_OR_RETURN(Protocol protocol, ReadProtocol(flags));
  FS_ASSIGN_OR_RETURN(std::optional<Dataset> views, ReadViews(flags.training));
  FS_ASSIGN_OR_RETURN(EvaluationSet evaluation_set,
                      EvaluationSet::Load(std::move(protocol), options.training,
                                          always_trains || !options.model, bar.callback()));
  if (views) evaluation_set.SetViews(*std::move(views));
  PrintSkipped(evaluation_set.skipped(), bar);
  return Trial{std::move(evaluation_set), std::move(options)};
}

}  // namespace facespace

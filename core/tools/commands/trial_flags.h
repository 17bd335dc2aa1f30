// What eval and report share: the data, a protocol, and a model or the options to train one.

#ifndef FACESPACE_CORE_TOOLS_COMMANDS_TRIAL_FLAGS_H_
#define FACESPACE_CORE_TOOLS_COMMANDS_TRIAL_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "core/tools/commands/flags.h"
#include "core/train/eval/evaluate.h"

namespace facespace {

struct TrialFlags {
  std::string data;
  std::string probes;
  std::optional<int> first;
  std::optional<int> strangers;
  bool leave_one_out = false;
  std::string pairs;
  std::vector<int> folds;
  std::string model;
  TrainingFlags training;
  EvalOptions options;
};

void AddTrialFlags(CLI::App& parser, TrialFlags& flags);

struct Trial {
  EvaluationSet evaluation_set;
  EvalOptions options;
};

// Reads the model and the images, and prints what was skipped. `always_trains` reads the images
// that only training needs even if a model is given.
absl::StatusOr<Trial> PrepareTrial(const TrialFlags& flags, bool always_trains, ProgressBar& bar);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_COMMANDS_TRIAL_FLAGS_H_

#include "core/tools/experiments/experiments.h"

#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/flags.h"
#include "proto/errors.h"

namespace facespace {
namespace {

using Experiment = ExperimentResult (*)(const ExperimentOptions&);

const Names<Experiment>& GetExperiments() {
  static const Names<Experiment> kExperiments = {
      {"A", CompareGramWithSvd},     {"B", CompareLightingWithIdentity},
      {"C", MeasureErrorByLighting}, {"D", AnalyzeLeadingComponents},
      {"E", MeasureErrorByShift},    {"F", MeasureFalsePositives},
      {"G", MeasureSeedVariation}};
  return kExperiments;
}

struct ExperimentFlags {
  Names<Experiment> selected = GetExperiments();
  int seed = 0;
  std::string scene;
};

void PrintExperiment(const std::string& letter, const ExperimentTable& table) {
  const auto width = [&](size_t column) {
    return std::max<int>(6 + table.decimals, table.columns[column].size() + 2);
  };
  std::cout << absl::StrFormat("%s. %s\n%35s", letter, table.title, "");
  for (size_t i = 0; i < table.columns.size(); ++i)
    std::cout << absl::StrFormat("%*s", width(i), table.columns[i]);
  for (const auto& [name, values] : table.rows) {
    std::cout << absl::StrFormat("\n   %-32s", name);
    for (size_t i = 0; i < values.size(); ++i) {
      std::cout << (table.decimals < 0
                        ? absl::StrFormat("%*.1e", width(i), values[i])
                        : absl::StrFormat("%*.*f", width(i), table.decimals, values[i]));
    }
  }
  std::cout << "\n\n" << std::flush;
}

absl::Status RunExperiments(const ExperimentFlags& flags, ProgressBar& /*bar*/) {
  ExperimentOptions options{flags.seed};
  if (!flags.scene.empty()) {
    FS_ASSIGN_OR_RETURN(options.scene, LoadImage(flags.scene));
  }
  for (const auto& [letter, run] : flags.selected) {
    FS_ASSIGN_OR_RETURN(const ExperimentTable table, run(options));
    PrintExperiment(letter, table);
  }
  return absl::OkStatus();
}

}  // namespace

Command AddExperiments(CLI::App& app) {
  const auto flags = std::make_shared<ExperimentFlags>();
  CLI::App* parser =
      app.add_subcommand("experiments", "Show how eigenfaces behave, on rendered heads");
  const auto select_experiments = [&selected =
                                       flags->selected](const std::vector<std::string>& letters) {
    selected.clear();
    for (const std::string& argument : letters) {
      const std::string letter = absl::AsciiStrToUpper(argument);
      selected.emplace_back(letter, ParseName("--only", GetExperiments(), letter));
    }
  };
  AddList(*parser, "--only", select_experiments, "Which of A to G to run (default: all)")
      ->type_name("C,E");
  AddCount(*parser, "--seed", flags->seed, 0, 1'000'000,
           "Random seed of the identities (default: 0)");
  AddPath(*parser, "--scene", flags->scene, "IMAGE",
          "An image without faces, for F (default: patterns)");
  return MakeCommand(parser, flags, RunExperiments);
}

}  // namespace facespace

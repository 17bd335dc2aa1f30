#include "core/base/file.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/trial_flags.h"
#include "core/tools/report/page.h"
#include "core/train/eval/format.h"
#include "proto/errors.h"

namespace facespace {
namespace {

struct ReportFlags {
  TrialFlags trial;
  std::string out;
  std::vector<Method> methods;
};

absl::Status RunReport(const ReportFlags& flags, ProgressBar& bar) {
  FS_RETURN_IF_ERROR(CheckOutputs({flags.out}, flags.trial.data));
  FS_ASSIGN_OR_RETURN(const Trial trial, PrepareTrial(flags.trial, !flags.methods.empty(), bar));
  FS_ASSIGN_OR_RETURN(
      const MethodComparison comparison,
      CompareMethods(trial.evaluation_set, trial.options, flags.methods, bar.callback()));
  const std::filesystem::path data =
      (std::filesystem::absolute(flags.trial.data) / "").lexically_normal();
  FS_ASSIGN_OR_RETURN(const std::string page, RenderReport(data.parent_path().filename().string(),
                                                           trial.evaluation_set, comparison));
  FS_RETURN_IF_ERROR(WriteFileAtomically(flags.out, page));
  bar.Clear();
  for (const auto& [name, evaluation, seconds] : comparison.methods) {
    PrintFact(name, evaluation.ok() ? Cat(evaluation->measures[0].title, ": ",
                                          FormatPercent(evaluation->measures[0].rate.value))
                                    : Cat("not trained: ", evaluation.status().message()));
  }
  PrintFact("Wrote", flags.out);
  return absl::OkStatus();
}

}  // namespace

Command AddReport(CLI::App& app) {
  const auto flags = std::make_shared<ReportFlags>();
  CLI::App* parser = app.add_subcommand("report", "Compare the methods on DATA, in one HTML file");
  AddTrialFlags(*parser, flags->trial);
  AddPath(*parser, "--out", flags->out, "FILE", "The HTML file to write")->required();
  for (const auto& [name, method] : MethodNames()) flags->methods.push_back(method);
  const auto set_methods = [&methods = flags->methods](const std::vector<std::string>& names) {
    methods.clear();
    for (const std::string& name : names) {
      if (name == "none") continue;
      const Method method = ParseName("--methods", MethodNames(), name);
      if (!std::ranges::contains(methods, method)) methods.push_back(method);
    }
  };
  AddList(*parser, "--methods", set_methods, "The methods to compare with, or none (default: all)")
      ->type_name("NAME,NAME");
  parser->footer(
      "Examples:\n"
      "  facespace-model report faces/ --out report.html\n"
      "  facespace-model report snapshots/ --model stock --methods none --out report.html");
  return MakeCommand(parser, flags, RunReport);
}

}  // namespace facespace

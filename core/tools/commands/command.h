// The commands of facespace-model, and what they share.

#ifndef FACESPACE_CORE_TOOLS_COMMANDS_COMMAND_H_
#define FACESPACE_CORE_TOOLS_COMMANDS_COMMAND_H_

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/progress.h"
#include "core/model/model.h"
#include "core/stock/named_models.h"
#include "core/train/dataset/dataset.h"
#include "core/train/methods/training_set.h"

namespace facespace {

// Results go to standard output. Progress, skipped files and notes go to standard error.
struct Command {
  CLI::App* parser;
  std::function<absl::Status(ProgressBar&)> run;
};

// A command that calls `run` with the flags that its parser has filled in.
template <typename Flags>
Command MakeCommand(CLI::App* parser, const std::shared_ptr<Flags>& flags,
                    absl::Status (*run)(const Flags&, ProgressBar&)) {
  return {parser, [flags, run](ProgressBar& bar) { return run(*flags, bar); }};
}

Command AddTrain(CLI::App& app);
Command AddCalibrate(CLI::App& app);
Command AddEval(CLI::App& app);
Command AddReport(CLI::App& app);
Command AddInspect(CLI::App& app);
Command AddImportOpenCv(CLI::App& app);
Command AddImportOnnx(CLI::App& app);
Command AddPull(CLI::App& app);
Command AddScan(CLI::App& app);
Command AddExperiments(CLI::App& app);
Command AddRender(CLI::App& app);
Command AddSplit(CLI::App& app);

// `name` is a file, "stock" or "sface".
absl::StatusOr<std::shared_ptr<const Model>> LoadModel(const std::string& name);

// Writes the model file `bytes` to `out`, and prints how `set` calibrated it.
absl::Status WriteCalibratedModel(const std::string& bytes, const TrainingSet& set,
                                  const std::string& out);

// Returns "384 centroids" or "none".
std::string DescribeCohort(const Model& model);

absl::StatusOr<GreyImage> LoadImage(const std::string& file);

// Fails if one of `files` is not writable, or is the same file as `input` or another of them.
// Ignores empty names. Call it before long work.
absl::Status CheckOutputs(const std::vector<std::string>& files, const std::string& input);

absl::Status CreateDirectory(const std::filesystem::path& directory);

// Prints the first 30 files and the number of the others.
void PrintSkipped(std::span<const SkippedFile> skipped, ProgressBar& bar);

// Prints one line of a summary.
void PrintFact(const std::string& name, const std::string& value);

std::string FormatSize(Size size);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_COMMANDS_COMMAND_H_

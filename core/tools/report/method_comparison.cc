#include "core/tools/report/method_comparison.h"

#include <chrono>
#include <utility>

#include "proto/errors.h"

namespace facespace {
namespace {

constexpr int kIllustrationComponents = 200;

MethodResult EvaluateMethod(std::string name, const EvaluationSet& evaluation_set,
                            const EvalOptions& options, const Progress& progress) {
  const auto start = std::chrono::steady_clock::now();
  const auto report_progress = [&](std::string_view stage, size_t done, size_t total) {
    if (progress) progress(Cat(name, ": ", stage), done, total);
  };
  absl::StatusOr<Evaluation> evaluation = Evaluate(evaluation_set, options, report_progress);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {std::move(name), std::move(evaluation), elapsed.count()};
}

}  // namespace

absl::StatusOr<MethodComparison> CompareMethods(const EvaluationSet& evaluation_set,
                                                const EvalOptions& options,
                                                std::span<const Method> others,
                                                const Progress& progress) {
  MethodComparison comparison;
  comparison.methods.push_back(EvaluateMethod(
      options.model ? "the given model" : GetName(MethodNames(), options.training.method),
      evaluation_set, options, progress));
  FS_RETURN_IF_ERROR(comparison.methods[0].evaluation.status());

  EvalOptions baseline_options = options;
  baseline_options.model = nullptr;
  baseline_options.training = {.input = options.training.input,
                               .size = options.training.size,
                               .from_scratch = options.training.from_scratch,
                               .calibrate = false};
  for (const Method method : others) {
    if (!options.model && method == options.training.method) continue;
    baseline_options.training.method = method;
    MethodResult result =
        EvaluateMethod(GetName(MethodNames(), method), evaluation_set, baseline_options, progress);
    if (result.evaluation.ok()) result.evaluation->model.reset();
    comparison.methods.push_back(std::move(result));
  }

  if (options.model && !options.model->face_spaces().empty()) {
    comparison.illustrated_model = options.model;
  } else {
    baseline_options.training.method = Method::kEigenfaces;
    baseline_options.training.components = kIllustrationComponents;
    comparison.illustrated_model =
        evaluation_set
            .TrainOn(evaluation_set.protocol().gallery, baseline_options.training, progress)
            .value_or(nullptr);
  }
  return comparison;
}

}  // namespace facespace

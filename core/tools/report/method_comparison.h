// The measurements for a report: a full evaluation of one model, and of other methods to compare.

#ifndef FACESPACE_CORE_TOOLS_REPORT_METHOD_COMPARISON_H_
#define FACESPACE_CORE_TOOLS_REPORT_METHOD_COMPARISON_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/train/eval/evaluate.h"

namespace facespace {

struct MethodResult {
  std::string name;
  absl::StatusOr<Evaluation> evaluation;  // An error if the method cannot be trained on the data.
  double seconds = 0;                     // Training plus evaluation time.
};

struct MethodComparison {
  const Evaluation& main() const { return *methods[0].evaluation; }

  std::vector<MethodResult> methods;  // The first is the requested one, and keeps its model.

  // The model whose face space is illustrated: the given one, or else eigenfaces of the gallery.
  // May be null.
  std::shared_ptr<const Model> illustrated_model;
};

// Evaluates `options`, then each of `others` with its default options at the same image size.
absl::StatusOr<MethodComparison> CompareMethods(const EvaluationSet& evaluation_set,
                                                const EvalOptions& options,
                                                std::span<const Method> others,
                                                const Progress& progress = {});

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_REPORT_METHOD_COMPARISON_H_

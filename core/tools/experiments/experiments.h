// Seven experiments on eigenfaces, with 48x48 rendered heads under a grid of 81 light directions.
// They use the same trainer, gallery and scanner as real images.

#ifndef FACESPACE_CORE_TOOLS_EXPERIMENTS_EXPERIMENTS_H_
#define FACESPACE_CORE_TOOLS_EXPERIMENTS_EXPERIMENTS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/image/grey_image.h"

namespace facespace {

struct ExperimentTable {
  struct Row {
    std::string name;
    std::vector<double> values;
  };

  std::string title;
  std::vector<std::string> columns;
  int decimals = 1;  // Negative selects scientific notation.
  std::vector<Row> rows{};
};

struct ExperimentOptions {
  int seed = 0;                      // Seeds the identities.
  std::optional<GreyImage> scene{};  // Background for the detection experiment.
};

using ExperimentResult = absl::StatusOr<ExperimentTable>;

ExperimentResult CompareGramWithSvd(const ExperimentOptions& options);           // A
ExperimentResult CompareLightingWithIdentity(const ExperimentOptions& options);  // B
ExperimentResult MeasureErrorByLighting(const ExperimentOptions& options);       // C
ExperimentResult AnalyzeLeadingComponents(const ExperimentOptions& options);     // D
ExperimentResult MeasureErrorByShift(const ExperimentOptions& options);          // E
ExperimentResult MeasureFalsePositives(const ExperimentOptions& options);        // F
ExperimentResult MeasureSeedVariation(const ExperimentOptions& options);         // G

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_EXPERIMENTS_EXPERIMENTS_H_

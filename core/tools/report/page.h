// Renders a MethodComparison as one self-contained HTML file without scripts.

#ifndef FACESPACE_CORE_TOOLS_REPORT_PAGE_H_
#define FACESPACE_CORE_TOOLS_REPORT_PAGE_H_

#include <string>
#include <string_view>

#include "core/tools/report/method_comparison.h"

namespace facespace {

// `data_name` is the page's heading. Fails only if an image can no longer be read.
absl::StatusOr<std::string> RenderReport(std::string_view data_name,
                                         const EvaluationSet& evaluation_set,
                                         const MethodComparison& comparison);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_REPORT_PAGE_H_

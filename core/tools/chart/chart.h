// Self-contained HTML pages with SVG line charts and no scripts.

#ifndef FACESPACE_CORE_TOOLS_CHART_CHART_H_
#define FACESPACE_CORE_TOOLS_CHART_CHART_H_

#include <kainjow/mustache.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace facespace {

struct Series {
  int colour = 0;  // Index into the page's palette.
  std::string name;
  std::vector<std::pair<double, double>> points;  // Sorted by x.
};

enum class Axis {
  kCounts,        // From 1 to the largest value.
  kAmounts,       // From 0 to a round number.
  kFractions,     // From a round percentage to 100%.
  kLogFractions,  // Logarithmic, up to 100%.
};

struct Chart {
  std::string title;
  std::string caption;
  std::string x_title;
  std::string y_title;
  Axis x_axis = Axis::kCounts;
  std::vector<Series> series{};  // The first is drawn thickest and on top.
  Axis y_axis = Axis::kFractions;
};

// Returns the data for the "chart" partial, or false if there are fewer than two points.
kainjow::mustache::data MakeChartData(const Chart& chart);

// Wraps `text` as a Mustache partial. `text` must outlive the result.
kainjow::mustache::partial Partial(std::string_view text);

// Renders the template `page`, which may use the partials "head" and "chart". Escapes all values.
std::string FillTemplate(std::string_view page, kainjow::mustache::object fields);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_CHART_CHART_H_

#include "core/tools/chart/chart.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/strings/str_format.h"
#include "proto/text.h"

namespace facespace {
namespace embedded {
std::string_view ChartTemplate();
std::string_view HeadTemplate();
}  // namespace embedded

namespace {

// Bounds of the plot area in the view box of chart.html.
constexpr double kPlotLeft = 56;
constexpr double kPlotRight = 500;
constexpr double kPlotTop = 12;
constexpr double kPlotBottom = 262;

// Returns the smallest of `min_step` times 1, 2, 5, 10, 20, ... that divides `range` into at most
// six intervals.
double ChooseTickStep(double range, double min_step) {
  for (double power = min_step;; power *= 10) {
    for (const int digit : {1, 2, 5}) {
      if (6 * digit * power >= range) return digit * power;
    }
  }
}

// Maps data values to view box coordinates between `start` and `end`.
class Scale {
 public:
  Scale(Axis axis, const std::vector<double>& values, double start, double end)
      : axis_(axis), start_(start), end_(end) {
    const auto [min_value, max_value] = std::ranges::minmax(values);
    if (axis == Axis::kCounts) {
      low_ = 1;
      high_ = std::max(max_value, 2.0);
      step_ = ChooseTickStep(high_, 1);
    } else if (axis == Axis::kAmounts) {
      step_ = ChooseTickStep(max_value, 0.001);
      high_ = step_ * std::max(std::ceil(max_value / step_), 1.0);
    } else if (axis == Axis::kFractions) {
      const double percent = 100 * std::min(min_value, 0.95);
      const double step = ChooseTickStep(100 - percent, 1);
      step_ = step / 100;
      low_ = std::floor(percent / step) * step_;
    } else {
      low_ = 0.1;
      for (const double value : values) {
        if (value > 0) low_ = std::clamp(std::pow(10, std::floor(std::log10(value))), 1e-4, low_);
      }
    }
  }

  std::string FormatPosition(double value) const {
    const double fraction = axis_ == Axis::kLogFractions
                                ? 1 - std::log(std::max(value, low_)) / std::log(low_)
                                : (value - low_) / (high_ - low_);
    return absl::StrFormat("%.1f", std::lerp(start_, end_, fraction));
  }

  kainjow::mustache::list MakeTicks() const {
    const bool is_percentage = axis_ == Axis::kFractions || axis_ == Axis::kLogFractions;
    kainjow::mustache::list ticks;
    for (double value = low_; value <= high_ * 1.0001;) {
      ticks.emplace_back(
          kainjow::mustache::object{{"at", FormatPosition(value)},
                                    {"text", is_percentage ? Cat(100 * value, "%") : Cat(value)}});
      value =
          axis_ == Axis::kLogFractions ? 10 * value : step_ * std::floor(value / step_ + 1.0001);
    }
    return ticks;
  }

 private:
  Axis axis_;
  double start_;
  double end_;
  double low_ = 0;
  double high_ = 1;
  double step_ = 0;
};

}  // namespace

kainjow::mustache::data MakeChartData(const Chart& chart) {
  if (chart.series.empty() || chart.series[0].points.size() < 2) return false;
  std::vector<double> xs, ys;
  for (const Series& series : chart.series) {
    for (const auto& [x, y] : series.points) {
      xs.push_back(x);
      ys.push_back(y);
    }
  }
  const Scale x_scale(chart.x_axis, xs, kPlotLeft, kPlotRight);
  const Scale y_scale(chart.y_axis, ys, kPlotBottom, kPlotTop);
  kainjow::mustache::list lines;
  for (const Series& series : chart.series | std::views::reverse) {
    std::string points;
    for (const auto& [x, y] : series.points)
      points += Cat(x_scale.FormatPosition(x), ",", y_scale.FormatPosition(y), " ");
    lines.emplace_back(kainjow::mustache::object{
        {"colour", Cat(series.colour)}, {"name", series.name}, {"points", points}});
  }
  return kainjow::mustache::object{{"title", chart.title},
                                   {"caption", chart.caption},
                                   {"x_title", chart.x_title},
                                   {"y_title", chart.y_title},
                                   {"x_ticks", x_scale.MakeTicks()},
                                   {"y_ticks", y_scale.MakeTicks()},
                                   {"lines", lines}};
}

kainjow::mustache::partial Partial(std::string_view text) {
  return [text] { return std::string(text); };
}

std::string FillTemplate(std::string_view page, kainjow::mustache::object fields) {
  fields.insert(
      {{"head", Partial(embedded::HeadTemplate())}, {"chart", Partial(embedded::ChartTemplate())}});
  return kainjow::mustache::mustache(std::string(page)).render(fields);
}

}  // namespace facespace

#include "client/load/results.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "core/base/unicode.h"
#include "core/tools/chart/chart.h"
#include "proto/text.h"

namespace facespace {
namespace embedded {
std::string_view LoadTemplate();
}  // namespace embedded

namespace {

using Json = nlohmann::ordered_json;

constexpr std::pair<const char*, double> kPercentiles[] = {
    {"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p999", 0.999}};

double RoundToThousandths(double value) { return std::round(value * 1000) / 1000; }

Json StatisticsToJson(const CallStatistics& statistics) {
  Json latency;
  for (const auto& [name, share] : kPercentiles) {
    latency[name] = RoundToThousandths(statistics.latencies.QuantileMs(share));
  }
  latency["max"] = RoundToThousandths(statistics.latencies.max_ms());
  latency["mean"] = RoundToThousandths(statistics.latencies.mean_ms());
  return {{"callsPerSecond", RoundToThousandths(statistics.calls_per_second)},
          {"calls", statistics.calls()},
          {"good", statistics.good()},
          {"errors", statistics.errors},
          {"wrong", statistics.wrong},
          {"latencyMs", latency}};
}

Json RunToJson(const LoadResult& run) {
  Json json = StatisticsToJson(run.total);
  json["seconds"] = RoundToThousandths(run.seconds);
  json[run.rate > 0 ? "rate" : "concurrency"] =
      run.rate > 0 ? Json(RoundToThousandths(run.rate)) : Json(run.concurrency);
  json["methods"] = json["errorReasons"] = Json::object();
  for (const auto& [name, statistics] : run.by_method)
    json["methods"][name] = StatisticsToJson(statistics);
  for (const auto& [name, errors] : run.by_reason) json["errorReasons"][name] = errors.count;
  return json;
}

std::string FormatTableHeader(const std::string& first) {
  return absl::StrFormat("%-16s %10s %9s %7s %6s %8s %8s %8s %8s %8s\n", first, "calls/s", "good",
                         "errors", "wrong", "p50 ms", "p90", "p99", "p99.9", "max");
}

std::string FormatTableRow(const std::string& name, const CallStatistics& statistics) {
  std::string row = absl::StrFormat("%-16s %10.1f %9d %7d %6d", name, statistics.calls_per_second,
                                    statistics.good(), statistics.errors, statistics.wrong);
  for (const auto& [label, share] : kPercentiles) {
    absl::StrAppendFormat(&row, " %8.2f", statistics.latencies.QuantileMs(share));
  }
  return row + absl::StrFormat(" %8.2f\n", statistics.latencies.max_ms());
}

std::string FormatSweepTable(const Sweep& sweep) {
  std::string text =
      FormatTableHeader("offered/s") + FormatTableRow("closed loop", sweep.closed_loop.total);
  for (const LoadResult& run : sweep.runs) {
    text += FormatTableRow(
        absl::StrFormat("%.1f %s", run.rate, sweep.goal.IsMetBy(run) ? "met" : "missed"),
        run.total);
  }
  const std::string goal =
      absl::StrFormat("p%g within %g ms", sweep.goal.percentile, sweep.goal.ms);
  return text + (sweep.best ? absl::StrFormat("\nThe highest rate with %s is %.1f a second.\n\n",
                                              goal, sweep.runs[*sweep.best].rate)
                            : Cat("\nNo rate kept ", goal, " without failures.\n\n"));
}

// The median and 99th percentile latency at each x that has successful calls.
std::vector<Series> MakeLatencySeries(
    const std::vector<std::pair<double, const CallStatistics*>>& statistics_by_x) {
  std::vector<Series> lines = {{0, "99th percentile", {}}, {1, "median", {}}};
  for (const auto& [x, statistics] : statistics_by_x) {
    if (statistics->good() == 0) continue;
    lines[0].points.emplace_back(x, statistics->latencies.QuantileMs(0.99));
    lines[1].points.emplace_back(x, statistics->latencies.QuantileMs(0.5));
  }
  return lines;
}

Chart MakeLinearChart(const char* title, const char* caption, const char* x_title,
                      const char* y_title, std::vector<Series> series) {
  return {title, caption, x_title, y_title, Axis::kAmounts, std::move(series), Axis::kAmounts};
}

std::vector<Chart> MakeRunCharts(const LoadResult& run) {
  std::vector<std::pair<double, const CallStatistics*>> slices;
  Series good{0, "good", {}}, failed{6, "failed", {}}, tail{0, "latency", {}};
  for (const CallStatistics& slice : run.timeline) {
    const double seconds = (slices.size() + 1) * run.slice_seconds;
    slices.emplace_back(seconds, &slice);
    good.points.emplace_back(seconds, slice.calls_per_second);
    failed.points.emplace_back(seconds, (slice.errors + slice.wrong) / run.slice_seconds);
  }
  double share = std::max(1e-4, 1.0 / (run.total.good() + 1));
  while (share < 1) {
    tail.points.emplace_back(share, run.total.latencies.QuantileMs(1 - share));
    share *= 1.1;
  }
  std::vector<Chart> charts = {
      MakeLinearChart("Calls a second", "Good calls in blue; errors and wrong answers in orange.",
                      "Seconds", "Calls a second", {good, failed}),
      MakeLinearChart("Latency", "The 99th percentile in blue, and the median in grey.", "Seconds",
                      "ms", MakeLatencySeries(slices)),
      MakeLinearChart("The slow end", "The latency that a share of the good calls exceeded.",
                      "Share of calls", "ms", {tail})};
  charts.back().x_axis = Axis::kLogFractions;
  return charts;
}

Chart MakeSweepChart(const Sweep& sweep) {
  std::vector<std::pair<double, const CallStatistics*>> runs;
  Series goal{3, "goal", {{0, sweep.goal.ms}}};
  for (const LoadResult& run : sweep.runs) {
    runs.emplace_back(run.rate, &run.total);
    goal.points.emplace_back(run.rate, sweep.goal.ms);
  }
  std::vector<Series> lines = MakeLatencySeries(runs);
  // Latency is unbounded beyond capacity, and would flatten the rest of the chart.
  for (Series& line : lines) {
    for (auto& [rate, ms] : line.points) ms = std::min(ms, 4 * sweep.goal.ms);
  }
  lines.push_back(goal);
  return MakeLinearChart(
      "Latency by rate",
      "The 99th percentile in blue, the median in grey and the goal in green, cut "
      "off at four times the goal.",
      "Operations offered a second", "ms", lines);
}

}  // namespace

const LoadResult& LoadReport::primary_run() const {
  if (!sweep) return run;
  return sweep->best ? sweep->runs[*sweep->best] : sweep->closed_loop;
}

std::string FormatResultsTable(const LoadReport& report) {
  const LoadResult& run = report.primary_run();
  std::string text = report.sweep ? FormatSweepTable(*report.sweep) : "";
  absl::StrAppendFormat(&text, "%.1f s %s\n%s", run.seconds,
                        run.rate > 0 ? absl::StrFormat("at %.1f operations a second", run.rate)
                                     : Cat("with ", run.concurrency, " operations at a time"),
                        FormatTableHeader("method"));
  for (const auto& [name, statistics] : run.by_method) text += FormatTableRow(name, statistics);
  if (run.by_method.size() != 1) text += FormatTableRow("all", run.total);
  for (const auto& [reason, errors] : run.by_reason) {
    text += Cat(errors.count, " × ", reason, ": ", EscapeForTerminal(errors.first_message), "\n");
  }
  return text;
}

std::string FormatResultsJson(const LoadReport& report) {
  Json json = {{"server", report.server}, {"rpc", report.mix}};
  json.update(RunToJson(report.primary_run()));
  if (const std::optional<Sweep>& sweep = report.sweep) {
    json["sweep"] = {
        {"goalMs", sweep->goal.ms},
        {"percentile", sweep->goal.percentile},
        {"highestRate", sweep->best ? RoundToThousandths(report.primary_run().rate) : 0},
        {"closedLoop", RunToJson(sweep->closed_loop)},
        {"runs", Json::array()}};
    for (const LoadResult& run : sweep->runs) {
      Json& listed = json["sweep"]["runs"].emplace_back(RunToJson(run));
      listed["met"] = sweep->goal.IsMetBy(run);
    }
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string FormatResultsHtml(const LoadReport& report) {
  const CallStatistics& total = report.primary_run().total;
  std::vector<Chart> charts = MakeRunCharts(report.primary_run());
  if (report.sweep) charts.insert(charts.begin(), MakeSweepChart(*report.sweep));
  kainjow::mustache::list chart_data;
  for (const Chart& chart : charts) {
    if (kainjow::mustache::data data = MakeChartData(chart); !data.is_false())
      chart_data.push_back(data);
  }
  return FillTemplate(embedded::LoadTemplate(),
                      {{"server", report.server},
                       {"mix", report.mix},
                       {"rate", absl::StrFormat("%.0f", total.calls_per_second)},
                       {"p99", absl::StrFormat("%.2f", total.latencies.QuantileMs(0.99))},
                       {"errors", Cat(total.errors)},
                       {"wrong", Cat(total.wrong)},
                       {"charts", chart_data},
                       {"table", FormatResultsTable(report)}});
}

}  // namespace facespace

// A load test's results as a table, as JSON and as a page of plots.

#ifndef FACESPACE_CLIENT_LOAD_RESULTS_H_
#define FACESPACE_CLIENT_LOAD_RESULTS_H_

#include <optional>
#include <string>

#include "client/load/sweep.h"

namespace facespace {

struct LoadReport {
  // For a sweep, the fastest run that met the goal, or else the closed loop.
  const LoadResult& primary_run() const;

  std::string server;
  std::string mix;
  LoadResult run{};  // Unless there is a sweep.
  std::optional<Sweep> sweep{};
};

std::string FormatResultsTable(const LoadReport& report);

// One object on one line.
std::string FormatResultsJson(const LoadReport& report);

// A self-contained page without scripts.
std::string FormatResultsHtml(const LoadReport& report);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_RESULTS_H_

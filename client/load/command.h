// Runs facespace-load for the parsed flags.

#ifndef FACESPACE_CLIENT_LOAD_COMMAND_H_
#define FACESPACE_CLIENT_LOAD_COMMAND_H_

#include <atomic>
#include <filesystem>
#include <string>

#include "client/flags/connection.h"
#include "client/load/driver.h"
#include "client/load/scenario.h"
#include "client/load/sweep.h"

namespace facespace {

struct LoadFlags {
  ConnectionFlags connection;
  std::string mix = "identify";
  std::filesystem::path images;  // Empty for rendered faces.
  size_t max_images = 1000;
  std::filesystem::path model;
  ScenarioOptions scenario;
  int64_t fill = 0;
  LoadPlan plan;     // With 0 seconds, it only fills the gallery.
  LatencyGoal goal;  // If set, it sweeps over rates.
  bool json = false;
  std::filesystem::path html;
};

// Prints the results. Returns whether every call succeeded, or whether the sweep found a rate.
// Setting `stop` ends the run early, but it still reports and cleans up.
absl::StatusOr<bool> RunLoadCommand(const LoadFlags& flags, const std::atomic<bool>& stop);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_COMMAND_H_

// Builds a workload for one server from operation names.

#ifndef FACESPACE_CLIENT_LOAD_SCENARIO_H_
#define FACESPACE_CLIENT_LOAD_SCENARIO_H_

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "client/load/samples.h"
#include "client/load/step.h"

namespace facespace {

struct ScenarioOptions {
  std::string gallery{};        // Never written to.
  std::string write_gallery{};  // If empty, a new one that Scenario::CleanUp deletes.
  bool weights = false;         // Send weights instead of images, where a call takes them.
  int top_k = 0;
  int batch = 16;            // Items of a batch, and frames of a track.
  std::string model_file{};  // Its bytes, for uploading and deleting.
};

// The inputs and resources of the operations. It must outlive its workloads.
class Scenario {
 public:
  // `client` must outlive it, and there is at least one sample.
  Scenario(const Client& client, ScenarioOptions options, std::vector<LoadSample> samples);

  // `mix` is "NAME" or "NAME=SHARE,NAME=SHARE…", with names from ListOperationNames or "all". Each
  // request that only reads is sent once here, and its answer is then the expected one.
  absl::StatusOr<Workload> Prepare(const std::string& mix);

  // Deletes what the writes created, except in a caller-supplied `write_gallery`.
  absl::Status CleanUp();

  // The rest is for the operations.

  const Client& client() const { return client_; }
  const ScenarioOptions& options() const { return options_; }
  const std::vector<LoadSample>& images() const { return images_; }
  const std::vector<LoadSample>& inputs() const { return options_.weights ? weights_ : images_; }

  // Returns a name that is unused on the server. Thread-safe.
  std::string GenerateName() { return Cat(prefix_, "-", ++names_); }

  // The gallery to write to, which is created at the first call.
  absl::StatusOr<std::string> GetOrCreateWriteGallery();

  void AddCleanupAction(std::function<absl::Status()> action) {
    cleanup_actions_.push_back(std::move(action));
  }

 private:
  const Client& client_;
  ScenarioOptions options_;
  std::vector<LoadSample> images_;
  std::vector<LoadSample> weights_;
  std::string prefix_;
  std::atomic<int64_t> names_ = 0;
  std::vector<std::function<absl::Status()>> cleanup_actions_;
};

// One for each RPC, as in "list-subjects", and "health".
std::vector<std::string> ListOperationNames();

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_SCENARIO_H_

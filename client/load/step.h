// One prepared call of a load test, and the check of its response.

#ifndef FACESPACE_CLIENT_LOAD_STEP_H_
#define FACESPACE_CLIENT_LOAD_STEP_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace facespace {

struct Step;
using StepPtr = std::shared_ptr<const Step>;

struct Step {
  std::string name;  // Such as "Identify".
  std::string path;
  std::vector<std::string>
      requests;  // Serialised. A stream sends each after the previous response.
  bool streams = false;
  bool is_endless = false;  // The stream is cancelled after its first response.

  // The response's prototype. If null, only the exact bytes of `expected` are correct.
  const google::protobuf::Message* response_type = nullptr;
  std::optional<std::string> expected{};

  // If set, builds the call that follows a correct response.
  std::function<StepPtr(const google::protobuf::Message& response)> next{};
};

// A call of the API's `method`, which takes `request`.
Step MakeStep(const std::string& method, const google::protobuf::Message& request);

// A call of grpc.health.v1.Health that expects SERVING.
Step MakeHealthStep();

struct CheckResult {
  bool is_correct = true;
  StepPtr next{};
};

// `response` is the concatenation of the call's responses. It is correct if it equals the expected
// one, ignoring revisions and rounding. Fails with the first item error of a stream.
absl::StatusOr<CheckResult> CheckResponse(const Step& step, const std::string& response);

// Returns the first call of the next operation. Must be thread-safe.
using Workload = std::function<StepPtr()>;

// Returns `steps` in round-robin order. Requires at least one.
Workload MakeRoundRobinWorkload(std::vector<Step> steps);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_STEP_H_

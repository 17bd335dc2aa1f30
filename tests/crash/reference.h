// A reference model of the service's state, and random writes with their expected outcomes.

#ifndef FACESPACE_TESTS_CRASH_REFERENCE_H_
#define FACESPACE_TESTS_CRASH_REFERENCE_H_

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>

#include "absl/status/status.h"
#include "facespace/v1/errors.pb.h"
#include "google/protobuf/message.h"

namespace facespace {

using Caller = std::function<absl::Status(std::string_view method, const google::protobuf::Message&,
                                          google::protobuf::Message&)>;

// Two small models, 0 and 1. A new store has the first.
const std::string& GetSmallModel(int number);

struct ReferenceState {
  struct Subject {
    std::map<std::string, std::string> metadata;
    std::map<int64_t, int> images;  // By face id.
    bool operator==(const Subject&) const = default;
  };
  using Subjects = std::map<std::string, Subject>;

  // Whether the two are indistinguishable through the API.
  bool IsEquivalentTo(const ReferenceState& other) const {
    return galleries == other.galleries && model == other.model;
  }

  std::map<std::string, Subjects> galleries = {{"default", {}}};
  int model = 0;
  int64_t last_face = 0;
};

struct Operation {
  absl::Status Run(const Caller& call) const { return call(method, *request, *response); }

  std::string method;
  std::shared_ptr<google::protobuf::Message> request;
  std::shared_ptr<google::protobuf::Message> response;
  v1::ErrorReason expected_error =
      v1::ERROR_REASON_UNSPECIFIED;  // Set if the service must refuse it.
  ReferenceState after;
};

// Any write to galleries, subjects and faces.
Operation MakeRandomEdit(const ReferenceState& before, std::mt19937& random);

// A backup, or a change to the other model.
Operation MakeRandomMaintenance(const ReferenceState& before, std::mt19937& random);

// An edit, or with probability 1/7 a maintenance operation.
Operation MakeRandomOperation(const ReferenceState& before, std::mt19937& random);

// Reads the service's state, except `last_face`. Throws unless every face is intact: its crop is
// the image that was sent, its weights are the active model's, and a search finds it.
ReferenceState ReadServiceState(const Caller& call);

// FACESPACE_TEST_ROUNDS if it is set, and otherwise `default_count`.
int GetRoundCount(int default_count);

}  // namespace facespace

#endif  // FACESPACE_TESTS_CRASH_REFERENCE_H_

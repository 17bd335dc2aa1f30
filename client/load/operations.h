// The operations of a load test, by name.

#ifndef FACESPACE_CLIENT_LOAD_OPERATIONS_H_
#define FACESPACE_CLIENT_LOAD_OPERATIONS_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "client/load/scenario.h"

namespace facespace {

using Operations = std::map<std::string, std::function<absl::StatusOr<Workload>(Scenario&)>>;

// Each is one read-only call.
Operations GetReadOperations();

// Each first creates what it changes or deletes, so it may be several calls.
Operations GetWriteOperations();

// Those on events, cameras and webhooks.
Operations GetEventOperations();

// `step`, followed by the call that `next` builds from its response.
template <typename Response, typename Next>
Step ChainStep(Step step, Next next) {
  step.next = [next = std::move(next)](const google::protobuf::Message& response) {
    return std::make_shared<const Step>(next(static_cast<const Response&>(response)));
  };
  return step;
}

template <typename Make>
Workload MakeGeneratedWorkload(Make make) {
  return [make = std::move(make)] { return std::make_shared<const Step>(make()); };
}

// A request about a subject.
template <typename Request>
Request MakeSubjectRequest(const std::string& gallery, const std::string& subject) {
  Request request;
  request.set_gallery(gallery);
  request.set_subject(subject);
  return request;
}

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_OPERATIONS_H_

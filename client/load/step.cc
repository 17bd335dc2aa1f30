#include "client/load/step.h"

#include <atomic>

#include "client/channel.h"
#include "google/protobuf/util/message_differencer.h"
#include "proto/api/wire.h"
#include "proto/errors.h"

namespace facespace {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::util::DefaultFieldComparator;
using google::protobuf::util::MessageDifferencer;

// Replicas on different CPUs round floats differently.
constexpr double kFloatTolerance = 1e-3;

bool AreEquivalent(const Message& expected, const Message& response) {
  DefaultFieldComparator comparator;
  comparator.set_float_comparison(DefaultFieldComparator::APPROXIMATE);
  comparator.SetDefaultFractionAndMargin(kFloatTolerance, kFloatTolerance);
  MessageDifferencer differencer;
  differencer.set_field_comparator(&comparator);
  // The second is for the items of a batch.
  for (const auto* type : {response.GetDescriptor(), v1::IdentifyResponse::descriptor()}) {
    if (const FieldDescriptor* field = type->FindFieldByName("revision")) {
      differencer.IgnoreField(field);
    }
  }
  return differencer.Compare(expected, response);
}

absl::Status GetFirstItemError(const Message& response) {
  const auto failed = [](const v1::ItemError& error) {
    return MakeError(error.reason(), error.message());
  };
  if (const auto* batch = dynamic_cast<const v1::IdentifyBatchResponse*>(&response)) {
    for (const auto& item : batch->items()) {
      if (item.has_error()) return failed(item.error());
    }
  }
  const auto* frames = dynamic_cast<const v1::TrackResponse*>(&response);
  return frames != nullptr && frames->has_error() ? failed(frames->error()) : absl::OkStatus();
}

}  // namespace

Step MakeStep(const std::string& method, const Message& request) {
  const auto& descriptor = *GetApiDescriptor().FindMethodByName(method);
  return {.name = method,
          .path = GetMethodPath(method),
          .requests = {request.SerializeAsString()},
          .streams = descriptor.server_streaming(),
          .response_type = google::protobuf::MessageFactory::generated_factory()->GetPrototype(
              descriptor.output_type())};
}

Step MakeHealthStep() {
  return {.name = "Health",
          .path = "/grpc.health.v1.Health/Check",
          .requests = {""},
          .expected = "\x08\x01"};
}

absl::StatusOr<CheckResult> CheckResponse(const Step& step, const std::string& response) {
  if (step.expected == response && !step.next) return CheckResult();
  if (step.response_type == nullptr) return CheckResult{.is_correct = !step.expected};
  const std::unique_ptr<Message> parsed(step.response_type->New());
  if (!parsed->ParseFromString(response)) return CheckResult{.is_correct = false};
  FS_RETURN_IF_ERROR(GetFirstItemError(*parsed));
  if (step.expected) {
    const std::unique_ptr<Message> expected(step.response_type->New());
    if (!expected->ParseFromString(*step.expected) || !AreEquivalent(*expected, *parsed)) {
      return CheckResult{.is_correct = false};
    }
  }
  return CheckResult{.next = step.next ? step.next(*parsed) : nullptr};
}

Workload MakeRoundRobinWorkload(std::vector<Step> steps) {
  std::vector<StepPtr> shared;
  shared.reserve(steps.size());
  for (Step& step : steps) shared.push_back(std::make_shared<const Step>(std::move(step)));
  return [shared = std::move(shared), next_index = std::make_shared<std::atomic<size_t>>()] {
    return shared[(*next_index)++ % shared.size()];
  };
}

}  // namespace facespace

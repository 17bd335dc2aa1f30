// Sends the same requests over gRPC and JSON to two identical servers.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/util/json_util.h"
#include "proto/api/wire.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using Step = std::pair<std::string, std::string>;  // A method, and its request.

// $A and $B are two inputs of one person, and $C is another's. Each step succeeds.
constexpr std::pair<const char*, const char*> kParitySteps[] = {
    {"CreateGallery", R"({"gallery": "g"})"},
    {"Enroll", R"({"gallery": "g", "subject": "Zoë \"<\n>", "input": $C})"},
    {"Enroll", R"({"subject": "Ada", "input": $A, "metadata": {"team": "红"}})"},
    {"EnrollStream", R"({"items": [{"subject": "Bo", "input": $B}, {"subject": "Cy", "input": $C},
                                   {"subject": "Cy", "input": $A}, {"subject": "no image"}]})"},
    {"Identify", R"({"input": $B, "topK": 3, "thresholds": {"falseMatchRate": 0.1}})"},
    {"IdentifyStream", R"({"items": [{"input": $C, "gallery": "g"}, {}]})"},
    {"Verify", R"({"subject": "Ada", "input": $B})"},
    {"FaceScore", R"({"input": $A})"},
    {"Compare", R"({"first": $A, "second": $C})"},
    {"Detect", R"({"input": $A})"},
    {"Project", R"({"input": $A})"},
    {"Reconstruct", R"({"input": $A, "components": 3})"},
    {"Explain", R"({"input": $B})"},
    {"Preview", R"({"input": $B})"},
    {"ReviewGallery", "{}"},
    {"SearchFaces", R"({"input": $B})"},
    {"Cluster", R"({"items": [$A, $B, $C, {}]})"},
    {"UpdateGallery", R"({"gallery": "g", "retention": {"eventSeconds": 0}})"},
    {"CreateSubject", R"({"gallery": "g", "subject": "Di"})"},
    {"MoveFaces", R"({"gallery": "g", "faceIds": [1], "into": "Di"})"},
    {"ListGalleries", "{}"},
    {"GetSubject", R"({"subject": "Ada"})"},
    {"ListEvents", R"({"camera": "door"})"},
    {"GetEvent", R"({"eventId": "$EVENT_ID"})"},
    {"NameEvents", R"({"eventIds": ["$EVENT_ID"], "subject": "Ada", "enrollCount": 0})"},
    {"ListLastSeen", R"({"subjects": ["Ada"]})"},
    {"DismissEvents", R"({"eventIds": ["$EVENT_ID"]})"},
    {"ListCameras", "{}"},
    {"DeleteCamera", R"({"camera": "door"})"},
    {"CreateWebhook", R"({"url": "http://facespace.invalid/", "camera": "absent"})"},
    {"ListWebhooks", "{}"},
    {"DeleteWebhook", R"({"webhookId": 2})"},
    {"UpdateSubject", R"({"subject": "Ada", "newSubject": "Al", "setMetadata": {"a": ""}})"},
    {"MergeSubjects", R"({"subject": "Bo", "into": "Al"})"},
    {"ListSubjects", R"({"pageSize": 1})"},
    {"ListFaces", R"({"subject": "Al"})"},
    {"GetFace", R"({"subject": "Al", "faceId": 2})"},
    {"DeleteFace", R"({"subject": "Al", "faceId": "2"})"},
    {"DeleteSubject", R"({"subject": "Cy"})"},
    {"DeleteGallery", R"({"gallery": "g", "force": true})"},
    {"DescribeModel", R"({"eigenfaces": 2})"},
    {"TrackFrame", R"({"session": "s", "input": $B})"},
    {"EstimateModel", R"({"model": "$MODEL"})"},
    {"ActivateModel", R"({"model": "$MODEL"})"},
    {"ListModels", "{}"},
    {"DeleteModel", R"({"modelId": "$FIRST_ID"})"},
    {"CreateKey", R"({"name": "door", "role": "ROLE_RECOGNISE", "callsPerSecond": 2.5})"},
    {"ListKeys", "{}"},
    {"RevokeKey", R"({"keyId": $KEY_ID})"},
    {"ListAudit", "{}"},
    {"GetStatus", "{}"},
    {"GetActivity", "{}"},
    {"GetMetrics", "{}"}};

// Removes fields that depend on time or randomness.
void DropVolatile(nlohmann::json& value) {
  if (!value.is_structured()) return;
  if (value.is_object()) {
    for (const char* name :
         {"createTime", "time", "key", "uptimeSeconds", "callsWithin", "eventId", "startTime",
          "endTime", "lastFrameTime", "cursor", "generation", "secret"}) {
      if (value.contains(name)) value[name] = "dropped";
    }
  }
  if (value.contains("text")) {
    std::istringstream lines(value["text"].get<std::string>());
    std::set<std::string> kept;
    for (std::string line; std::getline(lines, line);) {
      if (line.find("_seconds") == std::string::npos) kept.insert(line);
    }
    value["text"] = kept;
  }
  for (nlohmann::json& part : value) DropVolatile(part);
}

nlohmann::json CallOverGrpc(const TestServer& server, const Step& step) {
  const auto& method = *GetApiDescriptor().FindMethodByName(step.first);
  const auto make = [](const google::protobuf::Descriptor* type) {
    return std::unique_ptr<google::protobuf::Message>(
        google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
  };
  const auto request = make(method.input_type());
  const auto response = make(method.output_type());
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(step.second, request.get()).ok());
  const absl::Status status = server.client().link().Call(step.first, *request, *response);
  if (status.ok()) return nlohmann::json::parse(ToJson(*response));
  return {{"error",
           {{"status", absl::StatusCodeToString(status.code())},
            {"reason", v1::ErrorReason_Name(GetErrorReason(status))},
            {"message", std::string(status.message())}}}};
}

nlohmann::json CallOverJson(const TestServer& server, const Step& step) {
  return nlohmann::json::parse(
      RunProgram({"/usr/bin/curl", "-sS", "--oauth2-bearer", server.options().api_key, "--json",
                  "@" + server.Save("request.json", step.second),
                  server.http_url() + "/v1/" + step.first})
          .out);
}

TEST(Parity, EveryRpcHasSameResponseOverGrpcAndJson) {
  const TestServer grpc;
  const TestServer json;
  const auto input = [](int person, int take) {
    return Cat(R"({"image": ")", absl::Base64Escape(RenderFacePng(person, take)), R"("})");
  };
  ValueOrThrow(json.client().GetStatus());  // Equalizes the servers' request counts.
  std::map<std::string, std::string> values = {
      {"$A", input(1, 1)},
      {"$B", input(1, 2)},
      {"$C", input(2, 1)},
      {"$MODEL", absl::Base64Escape(TrainSyntheticModel({.method = Method::kEigenfaces}))},
      {"$FIRST_ID", ValueOrThrow(grpc.client().GetStatus()).model().model_id()}};
  const auto record_event = [](const TestServer& server) {
    server.Cli({"track", "--camera", "door", server.Save("frame.png", RenderFacePng(40, 1))});
    return Cat(ValueOrThrow(server.client().ListEvents()).events().at(0).event_id());
  };
  const std::string grpc_event_id = record_event(grpc);
  const std::string json_event_id = record_event(json);
  const auto compare = [&](const Step& step) {
    const auto insert_event_id = [&](const std::string& id) {
      return Step(step.first, absl::StrReplaceAll(step.second, {{"$EVENT_ID", id}}));
    };
    nlohmann::json expected = CallOverGrpc(grpc, insert_event_id(grpc_event_id));
    nlohmann::json actual = CallOverJson(json, insert_event_id(json_event_id));
    DropVolatile(expected);
    DropVolatile(actual);
    EXPECT_EQ(actual, expected) << step.first;
    return expected;
  };

  std::set<std::string> untested_methods;
  for (int i = 0; i < GetApiDescriptor().method_count(); ++i) {
    const auto& method = *GetApiDescriptor().method(i);
    if (method.server_streaming()) continue;
    untested_methods.insert(method.name());
    compare({method.name(), "{}"});  // For most of them, this is an error.
  }
  for (const auto& [method, request] : kParitySteps) {
    const nlohmann::json result = compare({method, absl::StrReplaceAll(request, values)});
    EXPECT_FALSE(result.contains("error")) << method << result;
    if (result.contains("keyId")) values["$KEY_ID"] = result["keyId"].dump();
    untested_methods.erase(method);
  }
  EXPECT_THAT(untested_methods, testing::IsEmpty()) << "add a step for each to kParitySteps";
}

}  // namespace
}  // namespace facespace

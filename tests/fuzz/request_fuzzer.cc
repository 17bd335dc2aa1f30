// An input is one byte that selects the RPC, followed by the serialized request.

#include "absl/strings/escaping.h"
#include "core/model/model.h"
#include "google/protobuf/text_format.h"
#include "proto/api/wire.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/service/faces.h"
#include "tests/service/local/local_service.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using google::protobuf::Message;

// The store is recreated after this many inputs, so that they interact but it stays small.
constexpr int kInputsPerStore = 500;

std::unique_ptr<Message> NewMessage(const google::protobuf::Descriptor* type) {
  return std::unique_ptr<Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

const std::string& GetSmallModel() {
  static const std::string kFile =
      TrainSyntheticModel({.method = Method::kEigenfaces, .size = Size{12, 14}, .components = 4});
  return kFile;
}

struct Service {
  Service() {
    v1::EnrollResponse response;
    for (int face = 0; face < 6; ++face) {
      const std::string subject(1, 'a' + face % 3);
      Require(local
                  ->Invoke("Enroll", MakeEnrollRequest(subject, RenderFacePng(face % 3, face)),
                           response)
                  .ok(),
              "a new store enrols");
    }
  }

  TempDir directory;
  std::unique_ptr<LocalService> local =
      ValueOrThrow(LocalService::Open(directory / "data", GetSmallModel()));
};

void FuzzOneInput(std::string_view bytes) {
  static std::optional<Service> service;
  static int inputs = 0;
  if (bytes.empty()) return;
  const auto& method = *GetApiDescriptor().method(static_cast<uint8_t>(bytes[0]) %
                                                  GetApiDescriptor().method_count());
  const std::unique_ptr<Message> request = NewMessage(method.input_type());
  const google::protobuf::LogSilencer log_silencer;
  if (!request->ParseFromArray(bytes.data() + 1, static_cast<int>(bytes.size() - 1))) return;
  if (inputs++ % kInputsPerStore == 0) service.emplace();

  const std::unique_ptr<Message> response = NewMessage(method.output_type());
  const absl::Status status = service->local->Invoke(method.name(), *request, *response);
  RequireWellFormedStatus(status);
  Require(status.code() != absl::StatusCode::kInternal, "no request is an internal error");
  Require(response->ParseFromString(response->SerializeAsString()), "a client can read the answer");
  v1::IdentifyResponse identify_response;
  Require(service->local
              ->Invoke("Identify", MakeIdentifyRequest(RenderFacePng(0, 0), 2), identify_response)
              .ok(),
          "the service goes on answering");
}

}  // namespace

// Each seed request sets those of the listed fields that its type has.
std::vector<std::string> MakeFuzzSeeds() {
  const std::string model_id = ValueOrThrow(Model::Parse(GetSmallModel()))->id();
  const std::string sources[] = {
      Cat("image: '", absl::CEscape(RenderFacePng(1, 1)), "'"),
      Cat("pixels { width: 8 height: 8 data: '", std::string(64, 'x'),
          "' } box { x: 1 y: 1 width: 6 height: 6 }"),
      Cat("weights { model_id: '", model_id, "' values: [1, -2, 3e3, 0] }")};
  google::protobuf::TextFormat::Parser parser;
  parser.AllowUnknownField(true);
  const google::protobuf::LogSilencer log_silencer;
  std::vector<std::string> seeds;
  for (const std::string& source : sources) {
    const std::string input = Cat("{ ", source, " }");
    const std::string fields = Cat(
        "gallery: 'default' subject: 'a' into: 'b' new_subject: 'd' face_id: 2 key_id: 1 ",
        "camera: 'c' name: 'k' role: ROLE_ENROL page_size: 2 top_k: 2 components: 2 learn: true ",
        "metadata { key: 'k' value: 'v' } thresholds { false_match_rate: 0.1 } model_id: '",
        model_id, "' input ", input, " first ", input, " second ", input);
    for (int i = 0; i < GetApiDescriptor().method_count(); ++i) {
      const std::unique_ptr<Message> request =
          NewMessage(GetApiDescriptor().method(i)->input_type());
      Require(parser.ParseFromString(Cat(fields, " items { ", fields, " }"), request.get()),
              "a seed parses");
      seeds.push_back(static_cast<char>(i) + request->SerializeAsString());
    }
  }
  return seeds;
}

}  // namespace facespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  facespace::FuzzOneInput(facespace::AsText(data, size));
  return 0;
}

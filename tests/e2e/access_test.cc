// Keys, roles and TLS.

#include <gmock/gmock.h>

#include <thread>

#include "core/base/file.h"
#include "proto/api/wire.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

struct ExpectedAccess {
  v1::Role role;
  bool refuses_other_gallerys_key;
};

// Independent of the server's own table, so that an error in either one fails the test.
std::map<std::string, ExpectedAccess> GetExpectedAccessRules() {
  std::map<std::string, ExpectedAccess> rules;
  const auto add = [&](ExpectedAccess rule, std::initializer_list<const char*> names) {
    for (const char* name : names) rules[name] = rule;
  };
  add({v1::ROLE_RECOGNISE, true}, {"Identify", "Verify", "IdentifyStream", "Track", "TrackFrame"});
  add({v1::ROLE_RECOGNISE, false},
      {"FaceScore", "Compare", "Detect", "Preview", "GetStatus", "GetMetrics", "GetActivity"});
  add({v1::ROLE_ENROL, true},
      {"Enroll", "EnrollStream", "GetSubject", "ListSubjects", "UpdateSubject", "MergeSubjects",
       "DeleteSubject", "ListFaces", "GetFace", "DeleteFace", "Explain", "ReviewGallery",
       "CreateSubject", "MoveFaces", "SearchFaces", "Cluster"});
  add({v1::ROLE_ENROL, false}, {"Project", "Reconstruct", "ListGalleries", "DescribeModel"});
  add({v1::ROLE_ADMIN, true},
      {"CreateGallery", "UpdateGallery", "DeleteGallery", "ListModels", "UploadModel",
       "EstimateModel", "ActivateModel", "DeleteModel", "CreateKey", "ListKeys", "RevokeKey",
       "ListAudit", "Backup", "Export"});
  add({v1::ROLE_ENROL, true}, {"ListEvents", "GetEvent", "WatchEvents", "NameEvents",
                               "DismissEvents", "ListLastSeen", "ListCameras"});
  add({v1::ROLE_ADMIN, true}, {"DeleteCamera", "CreateWebhook", "ListWebhooks", "DeleteWebhook"});
  return rules;
}

// Calls `method` on the default gallery, and returns the error reason of the call or its one item.
v1::ErrorReason CallAndGetReason(const ClientOptions& options,
                                 const google::protobuf::MethodDescriptor& method) {
  auto& factory = *google::protobuf::MessageFactory::generated_factory();
  const std::unique_ptr<google::protobuf::Message> request(
      factory.GetPrototype(method.input_type())->New());
  const std::unique_ptr<google::protobuf::Message> response(
      factory.GetPrototype(method.output_type())->New());
  const bool is_batch = method.input_type()->FindFieldByName("items") != nullptr;
  const bool names_gallery = method.input_type()->FindFieldByName("gallery") != nullptr;
  google::protobuf::TextFormat::ParseFromString(
      is_batch ? "items {}" : (names_gallery ? "gallery: 'default'" : ""), request.get());
  const Link link(options);
  const auto stream = link.Open(method.name());
  stream->Write(*request);
  stream->Close();
  bool item_forbidden = false;
  while (stream->Read(*response)) {
    if (method.name() == "WatchEvents") return v1::ERROR_REASON_UNSPECIFIED;  // It never ends.
    item_forbidden = is_batch && response->DebugString().contains("GALLERY_FORBIDDEN");
  }
  const absl::Status status = stream->Finish();
  EXPECT_NE(status.code(), absl::StatusCode::kUnimplemented);
  return item_forbidden ? v1::GALLERY_FORBIDDEN : GetErrorReason(status);
}

TEST(Access, EveryRpcChecksTheKeyItsRoleAndItsGallery) {
  const TestServer server;
  ValueOrThrow(server.client().CreateGallery(Proto("gallery: 'other'")));
  const ClientOptions keyless{.server = server.options().server};
  const ClientOptions revoked = server.OptionsWithNewKey(v1::ROLE_ADMIN);
  ValueOrThrow(server.client().RevokeKey(
      Proto(Cat("key_id: ", ValueOrThrow(server.client().ListKeys()).keys(0).key_id()))));
  const ClientOptions other_gallery_key = server.OptionsWithNewKey(v1::ROLE_ADMIN, {"other"});
  std::map<v1::Role, ClientOptions> by_role;
  for (const v1::Role role : {v1::ROLE_RECOGNISE, v1::ROLE_ENROL, v1::ROLE_ADMIN}) {
    by_role[role] = server.OptionsWithNewKey(role);
  }
  const std::map<std::string, ExpectedAccess> rules = GetExpectedAccessRules();
  for (int i = 0; i < GetApiDescriptor().method_count(); ++i) {
    const auto& method = *GetApiDescriptor().method(i);
    SCOPED_TRACE(method.name());
    ASSERT_TRUE(rules.contains(method.name())) << "say in GetExpectedAccessRules() who may call it";
    const ExpectedAccess rule = rules.at(method.name());
    EXPECT_EQ(CallAndGetReason(keyless, method), v1::KEY_MISSING);
    EXPECT_EQ(CallAndGetReason(revoked, method), v1::KEY_INVALID);
    EXPECT_EQ(CallAndGetReason(other_gallery_key, method) == v1::GALLERY_FORBIDDEN,
              rule.refuses_other_gallerys_key);
    for (const auto& [role, options] : by_role) {
      EXPECT_EQ(CallAndGetReason(options, method) == v1::ROLE_TOO_LOW, role < rule.role);
    }
  }
}

TEST(Access, ARecogniseKeyLearnsNothingOfTheGallery) {
  const TestServer server;
  EnrollPeople(server.client(), 4, 3);
  const Client recognizer(server.OptionsWithNewKey(v1::ROLE_RECOGNISE));
  const v1::IdentifiedFace face =
      ValueOrThrow(recognizer.Identify(MakeIdentifyRequest(RenderFacePng(2, 1)))).faces(0);
  EXPECT_EQ(face.subject(), "person 2");
  EXPECT_FALSE(face.has_distance() || face.has_threshold());
  EXPECT_NEAR(face.score() * 100, std::round(face.score() * 100), 1e-4);
  for (const char* revealing :
       {"top_k: 1", "learn: true", "thresholds { max_distance: 1 }",
        "input { weights { values: 1 } }", "filter { key: 'a' value: 'b' }"}) {
    EXPECT_TRUE(FailsWith(recognizer.Identify(Proto(revealing)), v1::ROLE_TOO_LOW)) << revealing;
  }
}

TEST(Access, RevokingEndsAnOpenStream) {
  const TestServer server;
  const Client client(server.OptionsWithNewKey(v1::ROLE_RECOGNISE));
  auto stream = client.IdentifyStream();
  stream.Write({});
  EXPECT_TRUE(stream.Read());
  const int64_t id = ValueOrThrow(server.client().ListKeys()).keys(0).key_id();
  ValueOrThrow(server.client().RevokeKey(Proto(Cat("key_id: ", id))));
  stream.Write({});
  EXPECT_FALSE(stream.Read());
  EXPECT_TRUE(FailsWith(stream.Finish(), v1::KEY_INVALID));
}

TEST(Access, LimitsAKeyToItsRate) {
  const TestServer server;
  ClientOptions options = server.options();
  options.attempts = 1;
  const Client admin(options);
  options.api_key =
      ValueOrThrow(admin.CreateKey(Proto("name: 'slow' role: ROLE_ENROL calls_per_second: 0.001")))
          .key();
  ValueOrThrow(Client(options).GetStatus());
  EXPECT_TRUE(FailsWith(Client(options).GetStatus(), v1::RATE_LIMITED));

  options.api_key =
      ValueOrThrow(admin.CreateKey(Proto("name: 'batch' role: ROLE_ENROL calls_per_second: 1")))
          .key();
  v1::IdentifyBatch batch;
  while (batch.items_size() < 300) *batch.add_items() = MakeIdentifyRequest(RenderFacePng(1, 1));
  EXPECT_TRUE(FailsWith(Client(options).IdentifyBatch(batch), v1::RATE_LIMITED, "each item"));
}

// A self-signed certificate for 127.0.0.1, and its key.
struct TlsIdentity {
  TlsIdentity(const std::filesystem::path& directory, const std::string& name)
      : certificate_file(directory / (name + ".pem")), key_file(directory / (name + ".key")) {
    RunProgram({"/usr/bin/openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=" + name, "-addext",
                "subjectAltName=IP:127.0.0.1", "-out", certificate_file, "-keyout", key_file});
    certificate = ValueOrThrow(ReadFile(certificate_file, 1 << 20));
    key = ValueOrThrow(ReadFile(key_file, 1 << 20));
  }
  std::string certificate_file, key_file, certificate, key;
};

TEST(Access, ServesMutualTlsAndReloadsItsCertificate) {
  const TempDir directory;
  const TlsIdentity first(directory.path(), "server");
  const TlsIdentity caller(directory.path(), "caller");
  const TestServer server(GetTestModel(),
                          {"--tls-cert", first.certificate_file, "--tls-key", first.key_file,
                           "--tls-client-ca", caller.certificate_file});
  ClientOptions options = server.options();
  options.attempts = 1;
  EXPECT_TRUE(FailsWith(Client(options).GetStatus(), v1::SERVER_UNAVAILABLE, "without TLS"));
  options.ca_pem = first.certificate;
  EXPECT_TRUE(FailsWith(Client(options).GetStatus(), v1::SERVER_UNAVAILABLE, "with TLS"));
  options.certificate_pem = caller.certificate;
  options.private_key_pem = caller.key;
  ValueOrThrow(Client(options).GetStatus());
  const ProcessResult load =
      RunProgram({"facespace-load", "--server", options.server, "--tls-ca", first.certificate_file,
                  "--tls-cert", caller.certificate_file, "--tls-key", caller.key_file,
                  "--max-images", "4", "--warmup", "0", "--seconds", "0.1"},
                 {{"FACESPACE_API_KEY", options.api_key}});
  EXPECT_EQ(load.exit_code, 0) << load.err << load.out;
  EXPECT_THAT(load.out, testing::HasSubstr("Identify"));

  options.ca_pem = TlsIdentity(directory.path(), "server").certificate;
  for (int i = 0; i < 300 && !Client(options).GetStatus().ok(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  ValueOrThrow(Client(options).GetStatus());

  const ProcessResult mismatched =
      RunProgram({"facespace-server", "--data", directory / "data", "--tls-cert",
                  first.certificate_file, "--tls-key", caller.key_file});
  EXPECT_THAT(mismatched.err, testing::HasSubstr("cannot use --tls-key"));
}

}  // namespace

}  // namespace facespace

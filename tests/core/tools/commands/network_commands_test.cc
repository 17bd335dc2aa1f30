// `facespace-model pull`, against a hub on loopback, and `import-onnx`.

#include <Poco/Net/HTTPRequestHandler.h>
#include <Poco/Net/HTTPRequestHandlerFactory.h>
#include <Poco/Net/HTTPServer.h>
#include <Poco/Net/HTTPServerRequest.h>
#include <Poco/Net/HTTPServerResponse.h>

#include <functional>
#include <latch>
#include <memory>

#include "core/base/file.h"
#include "core/model/model.h"
#include "core/model/sface_model.h"
#include "proto/limits.h"
#include "tests/support/onnx/onnx_writer.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using Poco::Net::HTTPServerRequest;
using Poco::Net::HTTPServerResponse;
using testing::HasSubstr;

class LoopbackHub {
 public:
  using Handler = std::function<void(HTTPServerRequest&, HTTPServerResponse&)>;

  explicit LoopbackHub(Handler handler)
      : server_(new Factory(std::move(handler)), Poco::Net::ServerSocket({"127.0.0.1", 0}),
                new Poco::Net::HTTPServerParams) {
    server_.start();
  }
  ~LoopbackHub() { server_.stopAll(/*abortCurrent=*/true); }

  std::string url() const { return Cat("http://127.0.0.1:", server_.port()); }

 private:
  struct Adapter : Poco::Net::HTTPRequestHandler {
    explicit Adapter(Handler function) : handler(std::move(function)) {}
    void handleRequest(HTTPServerRequest& request, HTTPServerResponse& response) override {
      response.setKeepAlive(false);
      handler(request, response);
    }
    Handler handler;
  };
  struct Factory : Poco::Net::HTTPRequestHandlerFactory {
    explicit Factory(Handler function) : handler(std::move(function)) {}
    Adapter* createRequestHandler(const HTTPServerRequest& /*request*/) override {
      return new Adapter(handler);
    }
    Handler handler;
  };

  Poco::Net::HTTPServer server_;
};

class Pull : public testing::Test {
 protected:
  // The same on every machine. It changes with the calibration, and then stored weights are stale.
  static constexpr char kSFaceId[] = "538c9e8a61411e68";

  void SetUp() override {
    REQUIRE_DATA("models");
    network_ =
        ValueOrThrow(ReadFile(GetDataPath("models") / kSFaceNetworkFile.name, kMaxModelBytes));
  }

  ProcessResult RunTool(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "facespace-model");
    return RunProgram(arguments, {{"XDG_DATA_HOME", home_.path()},
                                  {"XDG_DATA_DIRS", home_.path()},
                                  {"no_proxy", "127.0.0.1"}});
  }

  ProcessResult PullFrom(const LoopbackHub::Handler& handler) const {
    const LoopbackHub hub(handler);
    return RunTool({"pull", "sface", "--from", hub.url(), "--timeout", "2"});
  }

  void ExpectFailure(const ProcessResult& result, const std::string& cause) const {
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_TRUE(std::filesystem::is_empty(home_ / "facespace-models"));
  }

  // Announces the network from `first`, and sends at most `count` bytes of it.
  void SendPart(HTTPServerResponse& response, size_t first, size_t count) const {
    response.setContentLength64(network_.size() - first);
    response.send() << std::string_view(network_).substr(first, count) << std::flush;
  }

  TempDir home_;
  std::string network_;
};

TEST_F(Pull, InstallsFromADirectory) {
  EXPECT_THAT(RunTool({"inspect", "sface"}).err, HasSubstr("facespace-model pull sface"));
  EXPECT_THAT(RunTool({"pull", "sface", "--from", GetDataPath("models")}).out, HasSubstr(kSFaceId));
  EXPECT_THAT(RunTool({"inspect", "sface"}).out, HasSubstr(kSFaceId));
}

TEST_F(Pull, FollowsARedirectAndResumesACutDownload) {
  const ProcessResult result = PullFrom([&](HTTPServerRequest& request,
                                            HTTPServerResponse& response) {
    if (request.getURI() != "/blob") {
      EXPECT_THAT(request.getURI(), HasSubstr(Cat("/resolve/", kSFaceNetworkFile.revision, "/")));
      return response.redirect("/blob");
    }
    const size_t first = std::stoul(request.get("Range", "bytes=0-").substr(6));
    if (first > 0) {
      response.setStatus(HTTPServerResponse::HTTP_PARTIAL_CONTENT);
      response.set("Content-Range",
                   Cat("bytes ", first, "-", network_.size() - 1, "/", network_.size()));
    }
    SendPart(response, first, 15'000'000);
  });
  EXPECT_THAT(result.out, HasSubstr(kSFaceId)) << result.err;
}

TEST_F(Pull, ReadsAPlainDirectoryOverHttp) {
  const ProcessResult result =
      PullFrom([&](HTTPServerRequest& request, HTTPServerResponse& response) {
        if (request.getURI() == Cat("/", kSFaceNetworkFile.name)) return SendPart(response, 0, -1);
        response.setStatusAndReason(HTTPServerResponse::HTTP_NOT_FOUND);
        response.send();
      });
  EXPECT_THAT(result.out, HasSubstr(kSFaceId)) << result.err;
}

TEST_F(Pull, InstallsNothingFromACutWrongOrRefusedDownload) {
  ExpectFailure(PullFrom([&](auto& /*request*/, auto& response) { SendPart(response, 0, 1000); }),
                "the download failed after 1000 of 38696353 bytes");
  ExpectFailure(PullFrom([](auto& /*request*/, HTTPServerResponse& response) {
                  response.setStatusAndReason(HTTPServerResponse::HTTP_FORBIDDEN);
                  response.send();
                }),
                "403");
  const auto send_all = [&](auto& /*request*/, auto& response) { SendPart(response, 0, -1); };
  network_[network_.size() / 2] ^= 1;
  ExpectFailure(PullFrom(send_all), "SHA-256");
  network_ += "more";
  ExpectFailure(PullFrom(send_all), "exceeds 38696353 bytes");
}

TEST_F(Pull, TimesOutOnAStalledDownload) {
  // The handler may return after the test does.
  const auto finished = std::make_shared<std::latch>(1);
  const LoopbackHub hub([this, finished](auto& /*request*/, HTTPServerResponse& response) {
    SendPart(response, 0, 100);
    finished->wait();
  });
  ExpectFailure(RunTool({"pull", "sface", "--from", hub.url(), "--timeout", "1"}), "too slow");
  finished->count_down();
}

class ImportOnnxCommand : public testing::Test {
 protected:
  ProcessResult Import(const std::string& network, const std::string& data) const {
    ValueOrThrow(WriteFileAtomically(directory_ / "net.onnx", network));
    return RunProgram({"facespace-model", "import-onnx", directory_ / "net.onnx", "--data", data,
                       "--out", directory_ / "net.model"});
  }

  TempDir directory_;
};

TEST_F(ImportOnnxCommand, WritesACalibratedModelOfEachFamily) {
  const std::string faces = directory_ / "faces";
  ASSERT_EQ(RunProgram({"facespace-model", "render", faces, "--people", "6", "--images", "3",
                        "--size", "184x224"})
                .exit_code,
            0);
  for (const auto& [add_network, size] : {std::pair(&AddResNet, 512), {&AddMobileFaceNet, 128}}) {
    OnnxWriter writer(1, 56, 56);
    const ProcessResult result = Import(writer.Serialize(add_network(writer, size).name), faces);
    ASSERT_EQ(result.exit_code, 0) << result.err;
    const auto model = ValueOrThrow(
        Model::Parse(ValueOrThrow(ReadFile(directory_ / "net.model", kMaxModelBytes))));
    EXPECT_EQ(model->title(), "net (neural network)");
    EXPECT_EQ(model->matching().dimensions, size);
  }
  OnnxWriter writer(1, 56, 56);
  EXPECT_THAT(Import(writer.Serialize(AddResNet(writer, 513).name), faces).err,
              HasSubstr("gives 513 numbers, and the limit is 512"));
}

TEST_F(ImportOnnxCommand, NamesTheCauseBeforeReadingData) {
  OnnxWriter writer(1, 56, 56);
  const std::string file = writer.Serialize(writer.AddNode("Erf", {AddResNet(writer, 8).name}));
  EXPECT_THAT(Import(file, "missing").err,
              HasSubstr("net.onnx: the network uses unsupported operators: Erf"));
  EXPECT_THAT(Import(file.substr(0, file.size() / 2), "missing").err,
              HasSubstr("damaged or truncated"));
  EXPECT_FALSE(std::filesystem::exists(directory_ / "net.model"));
}

}  // namespace
}  // namespace facespace

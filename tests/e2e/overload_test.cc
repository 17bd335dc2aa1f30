// What one caller can take from the others: connections, streams, CPU time and memory.

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "absl/strings/escaping.h"
#include "core/image/codec.h"
#include "core/train/synthetic/render.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"
#include "tests/support/usage.h"

namespace facespace {
namespace {

using std::chrono::steady_clock;

// A TCP connection to a loopback HOST:PORT that sends `data` and then stays silent.
class SilentConnection {
 public:
  SilentConnection(const std::string& address, const std::string& data)
      : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in peer{};
    peer.sin_family = AF_INET;
    peer.sin_port = htons(std::stoi(address.substr(address.rfind(':') + 1)));
    peer.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    EXPECT_EQ(connect(socket_, reinterpret_cast<sockaddr*>(&peer), sizeof(peer)), 0);
    send(socket_, data.data(), data.size(), MSG_NOSIGNAL);
  }
  SilentConnection(const SilentConnection&) = delete;
  ~SilentConnection() { close(socket_); }

 private:
  int socket_;
};

ClientOptions WithoutRetries(ClientOptions options,
                             std::chrono::milliseconds deadline = std::chrono::minutes(1)) {
  options.attempts = 1;
  options.deadline = deadline;
  return options;
}

ProcessResult PostWithCurl(const TestServer& server, const std::string& method,
                           const std::vector<std::string>& arguments) {
  std::vector<std::string> command = {"/usr/bin/curl", "-sS", "--oauth2-bearer",
                                      server.options().api_key,
                                      Cat(server.http_url(), "/v1/", method)};
  command.append_range(arguments);
  return RunProgram(command);
}

std::string EncodeBlankPng(int side_px) {
  return EncodePng({side_px, side_px, std::vector<uint8_t>(size_t{1} * side_px * side_px, 128)});
}

// A few megabytes that keep the stock model's detector busy for minutes.
v1::IdentifyBatch MakeSlowBatch() {
  const v1::IdentifyRequest item = MakeIdentifyRequest(EncodeBlankPng(1500));
  v1::IdentifyBatch batch;
  while (batch.items_size() < 2000) *batch.add_items() = item;
  return batch;
}

bool WaitForMetric(const TestServer& server, const std::string& line,
                   std::chrono::seconds timeout) {
  const auto deadline = steady_clock::now() + timeout;
  while (!ValueOrThrow(server.client().GetMetrics()).text().contains(Cat("\n", line, "\n"))) {
    if (steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

TEST(Overload, CallersWithoutAKeyTakeNothingFromOthers) {
  // 512 file descriptors allow 256 HTTP connections.
  const TestServer server(GetTestModel(), {}, {"/usr/bin/prlimit", "--nofile=512"});
  std::deque<SilentConnection> connections;
  for (int i = 0; i < 600; ++i) {
    connections.emplace_back(
        server.http_address(),
        i % 2 ? "" : "POST /v1/IdentifyStream HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n");
  }
  const Client admin(WithoutRetries(server.options()));
  EnrollPeople(admin, 1, 1);
  ValueOrThrow(admin.Backup([](const auto&) { return absl::OkStatus(); }));
  EXPECT_THAT(PostWithCurl(server, "ListSubjects", {"--max-time", "20", "-d", "{}"}).out,
              testing::HasSubstr("person 1"));
}

TEST(Overload, AKeysIdleStreamsTakeNothingFromOthersAndEndWhenItIsRevoked) {
  const TestServer server;
  const Client greedy(WithoutRetries(server.OptionsWithNewKey(v1::ROLE_RECOGNISE)));
  const int64_t key_id = ValueOrThrow(server.client().ListKeys()).keys(0).key_id();
  std::vector<Stream<v1::IdentifyBatch, v1::IdentifyBatchResponse>> streams;
  for (int i = 0; i < 256; ++i) {
    streams.push_back(greedy.IdentifyStream());
    ASSERT_TRUE(streams.back().Write({}) && streams.back().Read());
  }
  EXPECT_TRUE(FailsWith(greedy.IdentifyBatch(), v1::OVERLOADED, "256 streams"));
  EnrollPeople(Client(WithoutRetries(server.options())), 1, 1);
  ValueOrThrow(
      Client(WithoutRetries(server.OptionsWithNewKey(v1::ROLE_RECOGNISE))).IdentifyBatch());

  ValueOrThrow(server.client().RevokeKey(Proto(Cat("key_id: ", key_id))));
  ASSERT_TRUE(WaitForMetric(server, "facespace_open_streams 0", std::chrono::seconds(20)));
  EXPECT_FALSE(streams.front().Read());
  EXPECT_TRUE(FailsWith(streams.front().Finish(), v1::KEY_INVALID));
}

TEST(Overload, AnIdleStreamEndsAndABusyOneDoesNot) {
  const TestServer server(GetTestModel(), {"--idle-timeout", "2"});
  auto idle = server.client().Track();
  ASSERT_TRUE(idle.Write({}) && idle.Read());
  auto busy = server.client().Track();
  for (int i = 0; i < 15; ++i) {
    ASSERT_TRUE(busy.Write({}) && busy.Read());
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  EXPECT_FALSE(idle.Read());
  EXPECT_TRUE(FailsWith(idle.Finish(), v1::DEADLINE_PASSED, "--idle-timeout"));
}

TEST(Overload, ABatchStopsAtItsDeadlineOrWhenItsCallerLeaves) {
  const TestServer server("");
  const v1::IdentifyBatch batch = MakeSlowBatch();
  const auto expect_batch_to_stop = [&] {
    EXPECT_TRUE(WaitForMetric(server, "facespace_open_streams 0", std::chrono::seconds(5)));
  };
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      Client(WithoutRetries(server.options(), std::chrono::milliseconds(500)))
          .IdentifyBatch(batch)
          .status()));
  expect_batch_to_stop();
  {
    auto stream = server.client().IdentifyStream();
    ASSERT_TRUE(stream.Write(batch));
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  }
  expect_batch_to_stop();

  const std::string item =
      Cat(R"({"input":{"image":")", absl::Base64Escape(batch.items(0).input().image()), "\"}}");
  std::string json = R"({"items":[)" + item;
  for (int i = 1; i < batch.items_size(); ++i) json += "," + item;
  const std::string body = "@" + server.Save("batch.json", json + "]}");
  EXPECT_THAT(
      PostWithCurl(server, "IdentifyStream", {"--data-binary", body, "-H", "X-Timeout-Ms: 1000"})
          .out,
      testing::HasSubstr("DEADLINE_PASSED"));
  EXPECT_NE(
      PostWithCurl(server, "IdentifyStream", {"--data-binary", body, "--max-time", "1"}).exit_code,
      0);
  expect_batch_to_stop();
}

TEST(Overload, SigtermEndsTheServerWithinItsGraceWhateverRuns) {
  TestServer server("");
  auto idle = server.client().Track();
  ASSERT_TRUE(idle.Write({}) && idle.Read());
  const SilentConnection upload(
      server.http_address(),
      Cat("POST /v1/Identify HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\nAuthorization: Bearer ",
          server.options().api_key, "\r\n\r\n"));
  auto batch = server.client().IdentifyStream();
  ASSERT_TRUE(batch.Write(MakeSlowBatch()));
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  const auto start_time = steady_clock::now();
  EXPECT_EQ(server.Stop().exit_code, 0);
  // Five seconds, and a margin for a loaded machine.
  EXPECT_LT(steady_clock::now() - start_time, std::chrono::milliseconds(5500));
  for (const absl::Status& status :
       {(idle.Read(), idle.Finish()), (batch.Read(), batch.Finish())}) {
    EXPECT_TRUE(FailsWith(status, v1::SERVER_UNAVAILABLE));
  }
}

// Repeats requests on threads of its own, and counts their results by name.
class MixedLoad {
 public:
  explicit MixedLoad(std::chrono::seconds duration) : end_time_(steady_clock::now() + duration) {}

  void Add(const std::string& name, int thread_count, const std::function<std::string()>& send) {
    for (int i = 0; i < thread_count; ++i) {
      threads_.emplace_back([=, this] {
        do {
          const auto start_time = steady_clock::now();
          const std::string result = send();
          Record(name, result, steady_clock::now() - start_time);
          std::this_thread::sleep_for(std::chrono::milliseconds(result == "OK" ? 10 : 200));
        } while (steady_clock::now() < end_time_);
      });
    }
  }

  struct Tally {
    std::map<std::string, int> counts_by_result;
    std::chrono::duration<double> max_latency{};
  };

  std::map<std::string, Tally> Wait() {
    threads_.clear();
    return tallies_;
  }

 private:
  void Record(const std::string& name, const std::string& result,
              std::chrono::duration<double> latency) {
    const std::lock_guard lock(mutex_);
    ++tallies_[name].counts_by_result[result];
    tallies_[name].max_latency = std::max(tallies_[name].max_latency, latency);
  }

  const steady_clock::time_point end_time_;
  std::mutex mutex_;
  std::map<std::string, Tally> tallies_;
  std::vector<std::jthread> threads_;
};

std::string GetResultName(const absl::Status& status) {
  const v1::ErrorReason reason = GetErrorReason(status);
  return reason == v1::ERROR_REASON_UNSPECIFIED ? absl::StatusCodeToString(status.code())
                                                : v1::ErrorReason_Name(reason);
}

// Enrols `photo`'s weights as 1,000 subjects with 15 KiB of metadata each.
void EnrollHeavySubjects(const Client& client, const std::string& photo) {
  v1::ProjectRequest projection;
  projection.mutable_input()->set_image(photo);
  v1::EnrollRequest item = Proto("gallery: 'heavy'");
  *item.mutable_input()->mutable_weights() = ValueOrThrow(client.Project(projection)).weights();
  (*item.mutable_metadata())["note"] = std::string(15 << 10, '.');
  v1::EnrollBatch batch = Proto("all_or_nothing: true");
  for (int i = 0; i < 1000; ++i) {
    item.set_subject(Cat(i));
    *batch.add_items() = item;
  }
  ValueOrThrow(client.EnrollBatch(batch));
}

std::string EncodeTiledPng(const GreyImage& tile, int tiles_per_side) {
  GreyImage image{tile.width * tiles_per_side, tile.height * tiles_per_side, {}};
  for (int y = 0; y < image.height; ++y) {
    const auto row =
        std::span(tile.pixels).subspan(size_t{1} * (y % tile.height) * tile.width, tile.width);
    for (int i = 0; i < tiles_per_side; ++i) image.pixels.append_range(row);
  }
  return EncodePng(image);
}

// FACESPACE_TEST_LOAD_SECONDS sets the duration.
TEST(Overload, AnyMixOfValidRequestsFitsAMemoryLimit) {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  GTEST_SKIP() << "the sanitizers cannot run under a limit on address space";
#endif
  const char* const seconds = std::getenv("FACESPACE_TEST_LOAD_SECONDS");
  TestServer server("", {}, {"/usr/bin/prlimit", "--as=1500000000"});
  const GreyImage portrait = RenderFace(1, MakeRenderParams(1, 1, {200, 240})).image;
  const std::string photo = EncodePng(portrait);
  EnrollHeavySubjects(server.client(), photo);
  const v1::IdentifyRequest small = MakeIdentifyRequest(photo);
  const v1::IdentifyRequest huge = MakeIdentifyRequest(EncodeBlankPng(10'900));
  const v1::IdentifyRequest padded = MakeIdentifyRequest(photo + std::string(30 << 20, '\0'));
  const v1::IdentifyRequest large_answer = MakeIdentifyRequest(photo, 1000, "heavy");
  const v1::IdentifyRequest crowd =
      MakeIdentifyRequest(EncodeTiledPng(portrait, 14), 1000, "heavy");
  v1::IdentifyBatch queries;
  v1::EnrollBatch enrollments;
  for (int i = 0; i < 200; ++i) {
    *queries.add_items() = small;
    *enrollments.add_items() = MakeEnrollRequest(Cat(i), photo, "batch");
  }
  const std::string json_file = server.Save(
      "large.json",
      Cat(R"({"input":{"image":")", absl::Base64Escape(padded.input().image()), "\"}}"));
  const std::string photo_file = server.Save("photo.png", photo);

  const Client heavy(WithoutRetries(server.options(), std::chrono::minutes(5)));
  const Client same_key(WithoutRetries(server.options()));
  const Client other_key(WithoutRetries(server.OptionsWithNewKey(v1::ROLE_RECOGNISE)));
  MixedLoad load(std::chrono::seconds(seconds != nullptr ? std::stoi(seconds) : 8));
  const auto add_rpc = [&](const char* name, int thread_count, const auto& rpc,
                           const auto& request) {
    load.Add(name, thread_count, [&rpc, &request] { return GetResultName(rpc(request).status()); });
  };
  const auto add_curl = [&](const char* name, int thread_count,
                            const std::vector<std::string>& arguments) {
    load.Add(name, thread_count, [&server, arguments] {
      const ProcessResult result = PostWithCurl(server, "Identify", arguments);
      if (result.out.starts_with(R"({"faces":)")) return std::string("OK");
      return result.out.contains("OVERLOADED") ? "OVERLOADED"
                                               : result.out.substr(0, 300) + result.err;
    });
  };
  const v1::ListSubjectsRequest page = Proto("gallery: 'heavy' page_size: 1000");
  add_rpc("119 megapixels", 4, heavy.Identify, huge);
  add_rpc("30 MiB request", 8, heavy.Identify, padded);
  add_rpc("15 MiB response", 4, heavy.Identify, large_answer);
  add_rpc("3 GB response", 1, heavy.Identify, crowd);
  add_rpc("identify batch", 1, heavy.IdentifyBatch, queries);
  add_rpc("enroll batch", 1, heavy.EnrollBatch, enrollments);
  add_rpc("list page", 1, heavy.ListSubjects, page);
  add_curl("40 MiB of JSON", 3, {"--data-binary", "@" + json_file});
  add_curl("15 MiB JSON response", 2,
           {"-F", "image=@" + photo_file, "-F", "gallery=heavy", "-F", "top_k=1000"});
  load.Add("backup", 1, [&] {
    return GetResultName(heavy.Backup([](const auto&) { return absl::OkStatus(); }));
  });
  add_rpc("small, same key", 1, same_key.Identify, small);
  add_rpc("small, other key", 1, other_key.Identify, small);

  for (const auto& [name, tally] : load.Wait()) {
    std::cout << name << ": " << testing::PrintToString(tally.counts_by_result) << ", slowest "
              << tally.max_latency.count() << " s\n";
    std::vector<std::string> allowed = {name == "3 GB response" ? "LIMIT_EXCEEDED" : "OK"};
    if (!name.starts_with("small"))
      allowed.insert(allowed.end(), {"OVERLOADED", "RESOURCE_EXHAUSTED"});
    EXPECT_THAT(tally.counts_by_result, testing::Each(testing::Key(testing::AnyOfArray(allowed))))
        << name;
  }
  ASSERT_TRUE(server.process().Running()) << server.process().err();
  std::cout << "peak resident memory: " << GetPeakResidentMib(server.process().pid()) << " MiB\n";
  for (const v1::IdentifyRequest* request : {&huge, &padded, &large_answer}) {
    ValueOrThrow(server.client().Identify(*request));
  }
  EXPECT_EQ(server.Stop().exit_code, 0);
}

}  // namespace
}  // namespace facespace

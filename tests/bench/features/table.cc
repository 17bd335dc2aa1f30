#include "tests/bench/features/table.h"

#include <curl/curl.h>

#include "client/load/step.h"
#include "proto/api/wire.h"
#include "tests/bench/search/timing.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

// Reuses its connection, as the gRPC client does.
class JsonCaller {
 public:
  JsonCaller(const TestServer& server, const std::string& method, std::string body)
      : body_(std::move(body)) {
    for (const std::string& header : {"Authorization: Bearer " + server.options().api_key,
                                      Cat("Content-Type: application/json"), Cat("Expect:")}) {
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    }
    curl_easy_setopt(curl_.get(), CURLOPT_URL, Cat(server.http_url(), "/v1/", method).c_str());
    curl_easy_setopt(curl_.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl_.get(), CURLOPT_HTTPHEADER, headers_.get());
    curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDS, body_.c_str());
    curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(body_.size()));
    curl_easy_setopt(curl_.get(), CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(
        curl_.get(), CURLOPT_WRITEFUNCTION,
        +[](char*, size_t, size_t bytes, void*) { return bytes; });
  }

  void Call() const {
    if (const CURLcode code = curl_easy_perform(curl_.get()); code != CURLE_OK) {
      throw std::runtime_error(curl_easy_strerror(code));
    }
  }

 private:
  std::string body_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
};

std::string FormatMs(double ms) {
  return absl::StrFormat("%.*f", ms < 1 ? 3 : ms < 100 ? 1 : 0, ms);
}

}  // namespace

double MeasureMedianMs(const Work& work, const Work& prepare) {
  Timings runs;
  for (double total = 0; runs.values.size() < 3 || (total < 200 && runs.values.size() < 200);) {
    total += Milliseconds([&] {
      if (prepare) prepare();
      runs.values.push_back(Milliseconds(work));
    });
  }
  return runs.median();
}

void PrintHeading(const std::string& title) {
  absl::PrintF("%-40s %8s %8s %8s %8s  %s\n", title + ", median ms", "library", "gRPC", "JSON",
               "command", "baseline");
}

void PrintFeature(const Feature& feature, const TestServer* server) {
  const auto cell = [&](const Work& work) {
    return work ? FormatMs(MeasureMedianMs(work, feature.prepare)) : "-";
  };
  Work grpc = feature.grpc, json, command;
  if (feature.request) {
    const std::shared_ptr<google::protobuf::Message> response(
        MakeStep(feature.method, *feature.request).response_type->New());
    grpc = [&, response] {
      ValueOrThrow(server->client().link().Call(feature.method, *feature.request, *response));
    };
    json = [caller = std::make_shared<JsonCaller>(*server, feature.method,
                                                  ToJson(*feature.request))] { caller->Call(); };
  }
  if (!feature.command.empty()) command = [&] { RunCommand(*server, feature.command); };
  const Baseline& baseline = feature.baseline;
  absl::PrintF("  %-38s %8s %8s %8s %8s  %s\n", feature.name, cell(feature.library), cell(grpc),
               cell(json), cell(command),
               baseline.name.empty() ? "" : Cat(FormatMs(baseline.ms), " ", baseline.name));
}

void RunCommand(const TestServer& server, const std::vector<std::string>& arguments) {
  const ProcessResult result = server.Cli(arguments);
  if (result.exit_code != 0) throw std::runtime_error(result.err + result.out);
}

}  // namespace facespace

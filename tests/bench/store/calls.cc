#include "tests/bench/store/calls.h"

#include <nlohmann/json.hpp>

#include "tests/bench/search/timing.h"
#include "tests/service/test_gateway.h"
#include "tests/service/test_postgres.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr int kLoadRuns = 3;

struct LoadTarget {
  const char* name;
  ClientOptions options;
  std::string certificate{};
};

nlohmann::json RunLoad(const LoadTarget& target, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"facespace-load", "--json", "--server", target.options.server,
                               "--gallery", "default", "--max-images", "16", "--warmup", "0.3"});
  if (!target.certificate.empty()) flags.insert(flags.end(), {"--tls-ca", target.certificate});
  const ProcessResult result = RunProgram(flags, {{"FACESPACE_API_KEY", target.options.api_key}});
  if (result.exit_code != 0) throw std::runtime_error(result.out + result.err);
  return nlohmann::json::parse(result.out, nullptr, /*allow_exceptions=*/false);
}

}  // namespace

void MeasureCalls(int faces) {
  TestPostgres postgres(/*uses_fsync=*/true);
  const std::vector<std::string> shared = {"--database", postgres.CreateDatabase()};
  TestServer sqlite_server("");
  TestServer replica_a("", shared);
  TestServer replica_b("", shared);
  const TestGateway sqlite_gateway(sqlite_server, sqlite_server);
  const TestGateway replica_gateway(replica_a, replica_b);
  const LoadTarget targets[] = {
      {"SQLite", sqlite_server.options()},
      {"SQLite, gateway", sqlite_gateway.options(), sqlite_gateway.certificate()},
      {"PostgreSQL", replica_a.options()},
      {"PostgreSQL, gateway, 2 replicas", replica_gateway.options(),
       replica_gateway.certificate()}};
  for (const int i : {0, 2}) RunLoad(targets[i], {"--fill", Cat(faces), "--seconds", "0"});

  const std::vector<std::string> loads[] = {
      {"--rpc", "identify", "--weights"}, {"--rpc", "identify"}, {"--rpc", "enroll", "--weights"}};
  absl::PrintF("Calls a second among %d faces, 16 at a time: median of %d runs (lowest-highest).\n",
               faces, kLoadRuns);
  absl::PrintF("  %-32s %-22s %-22s %s\n", "", "Identify weights", "Identify a photo",
               "Enroll weights");
  // Runs are interleaved, so that a slow period of the machine does not bias one target.
  Timings rates[std::size(targets)][std::size(loads)];
  for (int run = 0; run < kLoadRuns; ++run) {
    for (size_t load = 0; load < std::size(loads); ++load) {
      std::vector<std::string> flags = loads[load];
      flags.insert(flags.end(), {"--seconds", "1.5"});
      for (size_t target = 0; target < std::size(targets); ++target) {
        rates[target][load].values.push_back(RunLoad(targets[target], flags).at("callsPerSecond"));
      }
    }
  }
  for (size_t target = 0; target < std::size(targets); ++target) {
    absl::PrintF("  %-32s", targets[target].name);
    for (const Timings& rate : rates[target]) {
      absl::PrintF(" %-22s", absl::StrFormat("%.0f (%.0f-%.0f)", rate.median(), rate.Quantile(0),
                                             rate.Quantile(1)));
    }
    absl::PrintF("\n");
  }
}

}  // namespace facespace

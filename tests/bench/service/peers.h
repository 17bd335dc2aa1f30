// Baseline services: a function behind a minimal gRPC server that serves Identify from a completion
// queue, gRPC's fastest API. Each runs as a child process of service_bench.

#ifndef FACESPACE_TESTS_BENCH_SERVICE_PEERS_H_
#define FACESPACE_TESTS_BENCH_SERVICE_PEERS_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/options.h"
#include "tests/support/process.h"

namespace facespace {

inline constexpr std::string_view kPeerFlag = "--peer";

// Without arguments, ignores each request and returns an empty response. Given a file of 128-float
// rows whose first 400 are ORL's, runs OpenCV's ORL eigenfaces with those rows enrolled, and
// returns the nearest row's index as the subject.
int ServePeer(std::span<char* const> arguments);

class PeerServer {
 public:
  // Blocks until the peer is listening.
  explicit PeerServer(const std::vector<std::string>& arguments = {});

  // The key, which the peer ignores, has the length of a real one.
  ClientOptions options() const { return {.server = address_, .api_key = std::string(68, 'k')}; }
  int pid() const { return process_.pid(); }

 private:
  Process process_;
  std::string address_;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_SERVICE_PEERS_H_

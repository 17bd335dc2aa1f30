// nginx, from the shipped configuration and secrets, in front of two TestServers.

#ifndef FACESPACE_TESTS_SERVICE_TEST_GATEWAY_H_
#define FACESPACE_TESTS_SERVICE_TEST_GATEWAY_H_

#include <optional>
#include <string>

#include "tests/service/test_server.h"

namespace facespace {

class TestGateway {
 public:
  // Changes only the configuration's addresses and paths. Throws if nginx does not start.
  TestGateway(TestServer& a, TestServer& b);
  ~TestGateway();

  // With an admin key that both servers know, and no retries.
  const ClientOptions& options() const { return options_; }
  std::string certificate() const { return directory_ / "secrets/tls.crt"; }

  // nginx's log so far.
  std::string log() const { return process_->out() + process_->err(); }

 private:
  TempDir directory_;
  ClientOptions options_;
  std::optional<Process> process_;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_SERVICE_TEST_GATEWAY_H_

// A real facespace-server on a free port and a temporary store, which is in PostgreSQL if
// FACESPACE_TEST_STORE is "postgres".

#ifndef FACESPACE_TESTS_SERVICE_TEST_SERVER_H_
#define FACESPACE_TESTS_SERVICE_TEST_SERVER_H_

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/client.h"
#include "tests/service/faces.h"
#include "tests/support/process.h"

namespace facespace {

class TestServer {
 public:
  // Starts the server. An empty `model` selects the stock one. `launcher` is a command that
  // executes its remaining arguments, such as prlimit.
  explicit TestServer(const std::string& model = GetTestModel(),
                      std::vector<std::string> flags = {}, std::vector<std::string> launcher = {});

  // Throws with the server's message if it does not start.
  void Start();
  ProcessResult Stop(int signal = SIGTERM);

  // Makes later starts listen on the current ports.
  void ReusePorts();

  // The command that Start runs, without the launcher.
  std::vector<std::string> Command() const;

  // Uses the admin key. Each start creates a new client.
  const Client& client() const { return *client_; }
  ClientOptions options() const { return {.server = address_, .api_key = admin_key_}; }
  ClientOptions OptionsWithNewKey(v1::Role role,
                                  const std::vector<std::string>& galleries = {}) const;

  // Runs `facespace` against the server, as a local user who has set no key.
  ProcessResult Cli(std::vector<std::string> arguments) const;

  // Writes a file beside the data directory, and returns its path.
  std::string Save(const std::string& name, const std::string& bytes) const;

  // Such as "http://127.0.0.1:40000".
  std::string http_url() const { return GetPrintedValue("console"); }
  std::string http_address() const { return http_url().substr(http_url().rfind('/') + 1); }

  // Returns the word after `name` in the server's start-up output.
  std::string GetPrintedValue(const std::string& name) const;

  std::filesystem::path directory() const { return directory_.path(); }
  std::filesystem::path data() const { return directory_ / "data"; }
  Process& process() { return *process_; }

 private:
  std::map<std::string, std::string> GetEnvironment() const;

  TempDir directory_;
  std::vector<std::string> flags_;
  std::vector<std::string> launcher_;
  std::optional<Process> process_;
  std::string listen_ = "127.0.0.1:0";
  std::string http_listen_ = "127.0.0.1:0";
  std::string address_;
  std::string admin_key_;
  std::optional<Client> client_;
};

// Enrols samples 1 to `sample_count` of the synthetic people 1 to `person_count`, as "person N".
void EnrollPeople(const Client& client, int person_count, int sample_count,
                  const std::string& gallery = "");

}  // namespace facespace

#endif  // FACESPACE_TESTS_SERVICE_TEST_SERVER_H_

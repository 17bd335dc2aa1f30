// Debian's Mosquitto on loopback, with a password and a database that survives SIGKILL.

#ifndef FACESPACE_TESTS_EVENTS_SUPPORT_TEST_BROKER_H_
#define FACESPACE_TESTS_EVENTS_SUPPORT_TEST_BROKER_H_

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/process.h"

namespace facespace {

// Each function throws if a program fails.
class TestBroker {
 public:
  static constexpr char kPassword[] = "s3cret@word";

  // Starts the broker, and a durable subscription to the events.
  TestBroker();

  void Start();
  void Kill();

  // For --mqtt.
  std::string url() const;

  // Returns the payload of each event that the subscription has received so far.
  std::vector<nlohmann::json> ReadEvents() const;

  // By topic.
  std::map<std::string, std::string> ReadRetainedMessages() const;

 private:
  std::vector<std::string> MakeCommand(const char* program, std::vector<std::string> flags) const;

  TempDir directory_;
  int port_;
  std::optional<Process> process_;
  std::optional<Process> subscriber_;
  bool has_subscribed_ = false;
  std::string earlier_output_;  // Of the subscribers before the last Kill.
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_EVENTS_SUPPORT_TEST_BROKER_H_

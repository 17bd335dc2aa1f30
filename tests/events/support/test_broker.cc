#include "tests/events/support/test_broker.h"

#include <csignal>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_split.h"
#include "proto/text.h"
#include "tests/events/support/test_camera.h"
#include "tests/events/support/test_receiver.h"

namespace facespace {
namespace {

constexpr char kEventTopicFilter[] = "facespace/cameras/+/event";
constexpr char kMarkerLine[] = "marker end\n";

void RunOrThrow(const std::vector<std::string>& command) {
  const ProcessResult result = RunProgram(command);
  if (result.exit_code != 0) throw std::runtime_error(command[0] + ": " + result.err);
}

}  // namespace

TestBroker::TestBroker() : port_(SilentListener().port()) {
  const std::string passwords = directory_ / "passwords";
  RunOrThrow({"/usr/bin/mosquitto_passwd", "-c", "-b", passwords, "test", kPassword});
  // `user` applies only under root, whose directory the broker could otherwise not use.
  std::ofstream(directory_ / "mosquitto.conf")
      << "listener " << port_ << " 127.0.0.1\nuser root\nset_tcp_nodelay true\npassword_file "
      << passwords << "\npersistence true\nautosave_on_changes true\nautosave_interval 1\n"
      << "persistence_location " << directory_.path().string() << "/\n";
  Start();
}

void TestBroker::Start() {
  process_.emplace(
      std::vector<std::string>{"/usr/sbin/mosquitto", "-c", directory_ / "mosquitto.conf"});
  WaitUntil([&] { return process_->err().contains(" running") || !process_->Running(); });
  if (!process_->Running()) throw std::runtime_error(process_->err());
  std::vector<std::string> command =
      MakeCommand("/usr/bin/mosquitto_sub", {"-c", "-i", "events", "-t", kEventTopicFilter, "-E"});
  // The first start must not return before the subscription exists. -E exits once it does.
  if (!std::exchange(has_subscribed_, true)) RunOrThrow(command);
  command.pop_back();
  subscriber_.emplace(command);
}

void TestBroker::Kill() {
  process_->Signal(SIGKILL);
  process_->Wait();
  earlier_output_ += subscriber_->out();
  subscriber_.reset();
}

std::string TestBroker::url() const { return Cat("mqtt://test:s3cret%40word@127.0.0.1:", port_); }

std::vector<std::string> TestBroker::MakeCommand(const char* program,
                                                 std::vector<std::string> flags) const {
  flags.insert(flags.begin(), {program, "-h", "127.0.0.1", "-p", Cat(port_), "-u", "test", "-P",
                               kPassword, "-q", "1", "--nodelay"});
  return flags;
}

std::vector<nlohmann::json> TestBroker::ReadEvents() const {
  const std::string output = earlier_output_ + (subscriber_ ? subscriber_->out() : "");
  std::vector<std::string> lines = absl::StrSplit(output, '\n');
  lines.pop_back();  // It is empty or incomplete.
  std::vector<nlohmann::json> events;
  events.reserve(lines.size());
  for (const std::string& line : lines) events.push_back(nlohmann::json::parse(line));
  return events;
}

std::map<std::string, std::string> TestBroker::ReadRetainedMessages() const {
  Process subscriber(
      MakeCommand("/usr/bin/mosquitto_sub", {"-v", "-t", "#", "-T", kEventTopicFilter}));
  // The retained messages precede any that is published after the subscription.
  std::string output;
  WaitUntil([&] {
    RunOrThrow(MakeCommand("/usr/bin/mosquitto_pub", {"-t", "marker", "-m", "end"}));
    output = subscriber.out();
    return output.contains(kMarkerLine);
  });
  output.resize(output.find(kMarkerLine));
  std::map<std::string, std::string> messages;
  for (const absl::string_view line : absl::StrSplit(output, '\n', absl::SkipEmpty())) {
    const size_t space = line.find(' ');
    messages[std::string(line.substr(0, space))] = std::string(line.substr(space + 1));
  }
  // A removal may have arrived live.
  std::erase_if(messages, [](const auto& message) { return message.second == "(null)"; });
  return messages;
}

}  // namespace facespace

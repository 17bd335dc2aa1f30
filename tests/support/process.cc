#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "core/base/file.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr size_t kMaxOutputBytes = size_t{1} << 30;

std::vector<char*> ToArgv(std::vector<std::string>& arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  return pointers;
}

}  // namespace

Process::Process(const std::vector<std::string>& command,
                 const std::map<std::string, std::string>& environment) {
  std::vector<std::string> arguments = command;
  arguments[0] = GetProgramPath(arguments[0]);
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    const std::string name = variable.substr(0, variable.find('='));
    if (!name.starts_with("FACESPACE_") && !environment.contains(name)) {
      variables.push_back(variable);
    }
  }
  for (const auto& [name, value] : environment) variables.push_back(Cat(name, "=", value));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, (streams_ / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, 2, (streams_ / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  const int error = posix_spawn(&pid_, arguments[0].c_str(), &actions, nullptr,
                                ToArgv(arguments).data(), ToArgv(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + arguments[0]);
}

Process::~Process() {
  Signal(SIGKILL);
  Reap(0);
}

void Process::Reap(int options) {
  int status = 0;
  if (exit_code_ || waitpid(pid_, &status, options) != pid_) return;
  exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void Process::Signal(int signal) {
  if (Running()) kill(pid_, signal);
}

bool Process::Running() {
  Reap(WNOHANG);
  return !exit_code_;
}

ProcessResult Process::Wait() {
  Reap(0);
  return {exit_code_.value_or(-1), out(), err()};
}

std::string Process::out() const {
  return ValueOrThrow(ReadFile(streams_ / "out", kMaxOutputBytes));
}
std::string Process::err() const {
  return ValueOrThrow(ReadFile(streams_ / "err", kMaxOutputBytes));
}

ProcessResult RunProgram(const std::vector<std::string>& command,
                         const std::map<std::string, std::string>& environment) {
  return Process(command, environment).Wait();
}

}  // namespace facespace

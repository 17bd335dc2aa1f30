// Runs the project's programs as child processes.

#ifndef FACESPACE_TESTS_SUPPORT_PROCESS_H_
#define FACESPACE_TESTS_SUPPORT_PROCESS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.h"

namespace facespace {

struct ProcessResult {
  int exit_code = 0;  // 128 plus the signal number if killed by a signal.
  std::string out;
  std::string err;
};

// A child process, killed on destruction.
class Process {
 public:
  // `command[0]` names a program of this build, or is an absolute path. The environment is the
  // test's without its FACESPACE_ variables, plus `environment`.
  explicit Process(const std::vector<std::string>& command,
                   const std::map<std::string, std::string>& environment = {});
  ~Process();

  int pid() const { return pid_; }
  void Signal(int signal);
  bool Running();
  ProcessResult Wait();

  // Standard output and standard error so far.
  std::string out() const;
  std::string err() const;

 private:
  void Reap(int options);

  TempDir streams_;
  int pid_ = 0;
  std::optional<int> exit_code_;
};

ProcessResult RunProgram(const std::vector<std::string>& command,
                         const std::map<std::string, std::string>& environment = {});

}  // namespace facespace

#endif  // FACESPACE_TESTS_SUPPORT_PROCESS_H_

#include "core/tools/import/isolate.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace facespace {
namespace {

[[noreturn]] void RunChild(const std::function<std::string()>& work, rlim_t cpu_seconds,
                           int output_fd) {
  const rlimit no_core{0, 0};
  const rlimit cpu_limit{cpu_seconds, cpu_seconds};
  setrlimit(RLIMIT_CORE, &no_core);
  setrlimit(RLIMIT_CPU, &cpu_limit);
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGSEGV}) std::signal(signal, SIG_DFL);
  try {
    const std::string result = work();
    FILE* stream = fdopen(output_fd, "w");
    _exit(std::fwrite(result.data(), 1, result.size(), stream) == result.size() &&
                  std::fclose(stream) == 0
              ? 0
              : 1);
  } catch (...) {
    _exit(1);
  }
}

}  // namespace

std::optional<std::string> RunIsolated(const std::function<std::string()>& work, int cpu_seconds) {
  int pipe_fds[2];
  if (pipe(pipe_fds) != 0) return std::nullopt;
  const pid_t child = fork();
  if (child == 0) {
    close(pipe_fds[0]);
    RunChild(work, cpu_seconds, pipe_fds[1]);
  }
  close(pipe_fds[1]);
  std::string result;
  char buffer[1 << 16];
  for (ssize_t size = 0;
       (size = TEMP_FAILURE_RETRY(read(pipe_fds[0], buffer, sizeof(buffer)))) > 0;)
    result.append(buffer, size);
  close(pipe_fds[0]);
  int status = -1;
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status == 0 ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace facespace

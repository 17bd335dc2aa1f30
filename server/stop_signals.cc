#include "server/stop_signals.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "server/dispatch/dispatcher.h"
#include "server/telemetry/log.h"

namespace facespace {
namespace {

// Leaves the kernel time to free the process's memory.
constexpr std::chrono::milliseconds kForcedExitDelay =
    kShutdownGrace - std::chrono::milliseconds(300);
static_assert(kForcedExitDelay > kShutdownCloseDelay);

std::atomic<int> first_signal = 0;
sem_t signal_arrived;  // A waiter posts it again, so that it wakes every waiter.

void HandleStopSignal(int signal) {
  int none = 0;
  if (first_signal.compare_exchange_strong(none, signal)) sem_post(&signal_arrived);
}

}  // namespace

void InstallStopSignalHandlers(std::chrono::seconds drain_time) {
  // Blocking the signals for sigwait would not be enough: libraries start threads before main, and
  // a signal delivered to one of those would take its default action.
  sem_init(&signal_arrived, /*pshared=*/0, /*value=*/0);
  struct sigaction action{};
  action.sa_handler = HandleStopSignal;
  action.sa_flags = SA_RESTART;
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) {
    sigaction(signal, &action, nullptr);
    sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::thread([drain_time] {
    if (WaitForStopSignal() == SIGTERM) std::this_thread::sleep_for(drain_time);
    std::this_thread::sleep_for(kForcedExitDelay);
    Log(LogLevel::kWarning, "exiting with work unfinished at the end of the shutdown grace");
    _exit(0);
  }).detach();
  // Later threads inherit this mask, so their system calls are not interrupted.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

int WaitForStopSignal() {
  while (sem_wait(&signal_arrived) != 0) continue;
  sem_post(&signal_arrived);
  return first_signal;
}

}  // namespace facespace

// A low-priority thread still keeps a core for milliseconds once it runs, and the kernel does not
// migrate a waiting thread to a busy core. So long work sleeps briefly while short work is
// arriving.

#ifndef FACESPACE_SERVER_DISPATCH_COOPERATIVE_YIELD_H_
#define FACESPACE_SERVER_DISPATCH_COOPERATIVE_YIELD_H_

#include <chrono>
#include <thread>

namespace facespace {

// For one thread at a time.
class CooperativeYield {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::microseconds kTimeSlice{300};
  static constexpr std::chrono::microseconds kSleepTime{200};

  // Sleeps if `is_contended` and a time slice has passed since the last sleep. The caller must hold
  // no lock.
  void MaybeSleep(Clock::time_point now, bool is_contended) {
    if (!is_contended || now - slice_start_ < kTimeSlice) return;
    std::this_thread::sleep_for(kSleepTime);
    slice_start_ = Clock::now();
  }

 private:
  Clock::time_point slice_start_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_COOPERATIVE_YIELD_H_

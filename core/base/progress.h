// Progress reporting for long-running work.

#ifndef FACESPACE_CORE_BASE_PROGRESS_H_
#define FACESPACE_CORE_BASE_PROGRESS_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

namespace facespace {

// Reports that `done` of the `total` steps of `stage` are complete. May be called from several
// threads.
using Progress = std::function<void(std::string_view stage, size_t done, size_t total)>;

// Shows progress on standard error: a bar on a terminal, elsewhere a line every few seconds.
// Thread-safe.
class ProgressBar {
 public:
  ~ProgressBar() { Clear(); }

  void Update(std::string_view stage, size_t done, size_t total);

  // Removes the bar, so that other text can be printed.
  void Clear();

  // The callback must not outlive this object.
  Progress callback();

 private:
  std::mutex mutex_;
  std::chrono::steady_clock::time_point last_shown_ = std::chrono::steady_clock::now();
  std::string drawn_stage_;  // Empty while no bar is on the screen.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_BASE_PROGRESS_H_

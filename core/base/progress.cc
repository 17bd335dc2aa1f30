#include "core/base/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace facespace {

void ProgressBar::Update(std::string_view stage, size_t done, size_t total) {
  using std::chrono::milliseconds;
  constexpr size_t kWidth = 30;
  static const bool kTerminal = isatty(STDERR_FILENO) != 0;

  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  const bool due = now - last_shown_ >= milliseconds(kTerminal ? 100 : 5000);
  if (!due && !(kTerminal && stage != drawn_stage_)) return;
  last_shown_ = now;
  const std::string name(stage);
  if (!kTerminal) {
    std::fprintf(stderr, "%s: %zu of %zu\n", name.c_str(), done, total);
    return;
  }
  std::string bar(kWidth * std::min(done, total) / std::max<size_t>(total, 1), '#');
  bar.resize(kWidth, '.');
  std::fprintf(stderr, "\r\033[K%s [%s] %zu/%zu", name.c_str(), bar.c_str(), done, total);
  drawn_stage_ = name;
}

void ProgressBar::Clear() {
  const std::lock_guard lock(mutex_);
  if (!drawn_stage_.empty()) std::fputs("\r\033[K", stderr);
  drawn_stage_.clear();
}

Progress ProgressBar::callback() {
  return [this](std::string_view stage, size_t done, size_t total) { Update(stage, done, total); };
}

}  // namespace facespace

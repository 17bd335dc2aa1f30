#include "client/camera/frame_mailbox.h"

namespace facespace {

void FrameMailbox::Put(CapturedFrame frame, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!frame.is_live()) changed_.wait(lock, stop, [&] { return !contents_.frame; });
  frame.has_changed |= contents_.frame && contents_.frame->has_changed;
  contents_.frame = std::move(frame);
  contents_.is_interrupted = false;
  changed_.notify_all();
}

void FrameMailbox::MarkInterrupted() {
  const std::lock_guard lock(mutex_);
  contents_.is_interrupted = true;
  changed_.notify_all();
}

void FrameMailbox::Close(absl::Status final_status) {
  const std::lock_guard lock(mutex_);
  contents_.final_status = std::move(final_status);
  changed_.notify_all();
}

FrameMailbox::Contents FrameMailbox::Take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] {
    return contents_.frame || contents_.is_interrupted || contents_.final_status;
  });
  if (stop.stop_requested()) return {std::nullopt, false, absl::OkStatus()};
  changed_.notify_all();
  return std::exchange(contents_, {});
}

}  // namespace facespace

// Hands frames from the thread that decodes them to the thread that sends them.

#ifndef FACESPACE_CLIENT_CAMERA_FRAME_MAILBOX_H_
#define FACESPACE_CLIENT_CAMERA_FRAME_MAILBOX_H_

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "absl/status/status.h"
#include "client/camera/ffmpeg.h"

namespace facespace {

struct CapturedFrame {
  AvPointer<AVFrame> picture;
  int64_t index = 0;                     // Among all decoded frames, from 0.
  std::optional<double> time_seconds{};  // Absent for a live source.
  bool has_changed = true;               // Since the frame before it in the mailbox.

  bool is_live() const { return !time_seconds; }
};

// Holds one frame. Thread-safe.
class FrameMailbox {
 public:
  struct Contents {
    std::optional<CapturedFrame> frame;
    bool is_interrupted = false;               // The source was lost after `frame`.
    std::optional<absl::Status> final_status;  // The source ended after `frame`.
  };

  // A live frame replaces the one that waits. A recorded frame blocks until that is taken.
  void Put(CapturedFrame frame, const std::stop_token& stop);
  void MarkInterrupted();
  void Close(absl::Status final_status);

  // Blocks until there is something to take. On `stop`, returns an OK `final_status` alone.
  Contents Take(const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Contents contents_;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_FRAME_MAILBOX_H_

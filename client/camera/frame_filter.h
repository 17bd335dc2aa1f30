// Runs frames through a chain of FFmpeg's filters.

#ifndef FACESPACE_CLIENT_CAMERA_FRAME_FILTER_H_
#define FACESPACE_CLIENT_CAMERA_FRAME_FILTER_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "client/camera/ffmpeg.h"

namespace facespace {

// Not thread-safe. The frames' size and format may change between calls.
class FrameFilter {
 public:
  // `description` has the syntax of `ffmpeg -vf`.
  explicit FrameFilter(std::string description) : description_(std::move(description)) {}

  // Returns the newest output, or null if there is none yet. Fails with INVALID_REQUEST if the
  // description is invalid, or does not fit `frame`.
  absl::StatusOr<AvPointer<AVFrame>> Apply(AVFrame& frame);

 private:
  int BuildGraph(const std::string& source_arguments);

  std::string description_;
  std::string source_arguments_;  // Those that `graph_` was built for.
  AvPointer<AVFilterGraph> graph_;
  AVFilterContext* source_ = nullptr;
  AVFilterContext* sink_ = nullptr;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_FRAME_FILTER_H_

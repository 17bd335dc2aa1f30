// The command `track`. Each argument is an image file or a stream of concatenated images.

#include <chrono>
#include <deque>
#include <iostream>
#include <mutex>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "client/cli/commands.h"
#include "client/cli/frame_reader.h"
#include "client/cli/images.h"

namespace facespace {
namespace {

class TrackCommand {
 public:
  explicit TrackCommand(Session& session) : session_(session), stream_(session.client.Track()) {}

  absl::Status Run() {
    const double frames_per_second = session_.args.frames_per_second;
    absl::Status send_status;
    std::jthread sender;
    if (frames_per_second > 0) {
      sender = std::jthread([&, start = std::chrono::steady_clock::now()] {
        send_status = SendFrames([&](int64_t sent_count) {
          std::this_thread::sleep_until(
              start + std::chrono::duration<double>(sent_count / frames_per_second));
          return true;
        });
      });
    } else {
      send_status = SendFrames([&](int64_t) { return PrintNextResponse(); });
    }
    while (PrintNextResponse()) continue;
    if (sender.joinable()) sender.join();
    for (const std::string& warning : warnings_) session_.PrintNote(warning);
    FS_RETURN_IF_ERROR(stream_.Finish());
    return send_status;
  }

 private:
  struct PendingFrame {
    int64_t index = 0;
    std::string path;
    std::string label;  // The path, followed by "#N" from a file's second frame on.
    std::string image;  // Kept only for --annotate.
  };

  // Calls `after_send` after each frame, and stops once it returns false.
  absl::Status SendFrames(const std::function<bool(int64_t sent_count)>& after_send) {
    const Arguments& args = session_.args;
    const absl::Cleanup close_stream = [&] { stream_.Close(); };
    v1::TrackRequest request;
    request.set_gallery(args.gallery);
    request.set_camera(args.camera);
    *request.mutable_thresholds() = ReadThresholds(args);
    for (const std::string& path : args.images) {
      FrameReader reader(path);
      for (int64_t number = 1;; ++number) {
        FS_ASSIGN_OR_RETURN(std::optional<std::string> image, reader.ReadFrame());
        if (!image) break;
        {
          const std::lock_guard lock(mutex_);
          pending_.push_back({request.frame(), path, number == 1 ? path : Cat(path, "#", number),
                              args.file.empty() ? "" : *image});
        }
        *request.mutable_input() = MakeInput(args, *std::move(image));
        if (!stream_.Write(request)) return absl::OkStatus();
        request.set_frame(request.frame() + 1);
        if (!after_send(request.frame())) return absl::OkStatus();
      }
      if (reader.skipped_bytes() > 0) {
        warnings_.push_back(Cat(path, ": skipped ", FormatCount(reader.skipped_bytes(), "byte"),
                                " outside its frames"));
      }
    }
    return absl::OkStatus();
  }

  // Also discards the earlier frames, which the server has dropped.
  PendingFrame TakePendingFrame(int64_t index) {
    const std::lock_guard lock(mutex_);
    PendingFrame frame;
    for (; !pending_.empty() && pending_.front().index <= index; pending_.pop_front()) {
      frame = std::move(pending_.front());
    }
    return frame;
  }

  // Returns false once the stream has ended.
  bool PrintNextResponse() {
    const std::optional<v1::TrackResponse> response = stream_.Read();
    if (!response) return false;
    const PendingFrame frame = TakePendingFrame(response->frame());
    if (response->has_error()) {
      session_.ReportFailure(frame.label,
                             MakeError(response->error().reason(), response->error().message()));
    } else {
      const auto annotations = PrintFaces(session_, frame.label, *response, response->faces());
      if (!session_.args.file.empty()) {
        const absl::Status status = WriteAnnotatedImage(session_.args, frame.path, frame.index + 1,
                                                        frame.image, annotations);
        if (!status.ok()) session_.ReportFailure(frame.label, status);
      }
    }
    std::cout.flush();  // The input may be a live camera.
    return true;
  }

  Session& session_;
  Stream<v1::TrackRequest, v1::TrackResponse> stream_;
  std::vector<std::string> warnings_;  // Written by the sender.
  std::mutex mutex_;
  std::deque<PendingFrame> pending_;
};

}  // namespace

absl::Status RunTrack(Session& session) { return TrackCommand(session).Run(); }

}  // namespace facespace

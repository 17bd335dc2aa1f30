// facespace-camera: streams a camera or a video to Track, which records each track as an event.

#include <semaphore.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "client/camera/capture.h"
#include "client/camera/track_sender.h"
#include "client/flags/connection_flags.h"
#include "core/base/unicode.h"
#include "proto/address.h"
#include "proto/errors.h"

namespace facespace {
namespace {

struct CameraFlags {
  ConnectionFlags connection;
  std::string source;
  std::string camera;
  std::string gallery;
  std::filesystem::path password_file;
  std::optional<double> false_match_rate;
  int min_face_size = 0;
  std::string encoding;
  std::vector<std::string> input_options;
  bool json = false;
  CaptureOptions capture;
};

void AddCameraFlags(CLI::App& app, CameraFlags& flags) {
  CaptureOptions& capture = flags.capture;
  const CLI::Validator utf8(
      [](const std::string& text) { return std::string(ToNfc(text) ? "" : "must be UTF-8"); }, "");
  app.add_option("SOURCE", flags.source, "A URL, a video file, /dev/videoN, or - for a pipe")
      ->required();
  app.add_option("--camera", flags.camera, "The camera's name in events")
      ->type_name("NAME")
      ->required()
      ->check(RequireNonEmpty())
      ->check(utf8);
  app.add_option("--gallery", flags.gallery, "The gallery to search, instead of \"default\"")
      ->type_name("NAME")
      ->envname("FACESPACE_GALLERY")
      ->check(RequireNonEmpty())
      ->check(utf8);
  app.add_option("--password-file", flags.password_file, "Holds the camera's password")
      ->type_name("FILE")
      ->envname("FACESPACE_CAMERA_PASSWORD_FILE")
      ->check(RequireNonEmpty());
  app.add_flag("--json", flags.json, "Print each response as a line of JSON");
  app.add_option("--false-match-rate", flags.false_match_rate,
                 "The share of strangers who may get a name (0.01)")
      ->type_name("RATE");
  app.add_option("--min-face-size", flags.min_face_size, "The smallest face to search for")
      ->type_name("PIXELS");
  app.add_option("--fps", capture.max_frames_per_second,
                 "The most frames to send a second (10 if live, else all)")
      ->type_name("RATE")
      ->check(CLI::Range(1.0, 1000.0).description(""));
  app.add_option("--motion-threshold", capture.motion_threshold,
                 "The change of brightness that is motion; 0 sends still frames too")
      ->type_name("LEVELS")
      ->capture_default_str()
      ->check(CLI::Range(0, 255).description(""));
  app.add_option("--filter", capture.filters, "FFmpeg filters, such as crop=640:720:320:0")
      ->type_name("TEXT");
  app.add_option("--encoding", flags.encoding, "Of the frames sent (raw on loopback, else jpeg)")
      ->check(CLI::IsMember({"raw", "jpeg"}));
  app.add_flag("--live", capture.decoder.is_live_pipe, "A pipe is live: drop frames to keep up");
  app.add_option("--input-format", capture.decoder.format, "FFmpeg's demuxer, such as h264")
      ->type_name("NAME");
  app.add_option("--input-option", flags.input_options,
                 "For FFmpeg, such as video_size=1280x720; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_option("--source-timeout", capture.decoder.timeout_seconds,
                 "Reconnect to a camera that sends nothing for this long")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(CLI::Range(0.1, 1e6).description(""));
  AddConnectionFlags(app, flags.connection);
}

absl::StatusOr<CaptureOptions> ReadCaptureOptions(const CameraFlags& flags) {
  CaptureOptions options = flags.capture;
  FS_ASSIGN_OR_RETURN(const std::string password, ReadCameraPassword(flags.password_file));
  FS_ASSIGN_OR_RETURN(options.source, ParseVideoSource(flags.source, password));
  if (options.decoder.is_live_pipe && options.source.kind == VideoSourceKind::kFile) {
    return Error(v1::INVALID_REQUEST, "--live is for a pipe, and SOURCE is a file");
  }
  for (const std::string& entry : flags.input_options) {
    if (!entry.contains('=')) return Error(v1::INVALID_REQUEST, "--input-option takes KEY=VALUE");
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(entry, absl::MaxSplits('=', 1));
    options.decoder.ffmpeg_options[parts.first] = parts.second;
  }
  return options;
}

absl::StatusOr<TrackSenderOptions> ReadSenderOptions(const CameraFlags& flags) {
  TrackSenderOptions options;
  FS_ASSIGN_OR_RETURN(options.client, ReadClientOptions(flags.connection));
  options.request.set_camera(flags.camera);
  options.request.set_gallery(flags.gallery);
  options.request.mutable_input()->set_min_face_size(flags.min_face_size);
  if (flags.false_match_rate) {
    options.request.mutable_thresholds()->set_false_match_rate(*flags.false_match_rate);
  }
  const bool is_local = IsLoopback(SplitHostPort(options.client.server)->host);
  const bool is_raw = flags.encoding.empty() ? is_local : flags.encoding == "raw";
  options.encoding = is_raw ? FrameEncoding::kRaw : FrameEncoding::kJpeg;
  options.prints_json = flags.json;
  return options;
}

// SIGINT or SIGTERM requests the stop, and a second one exits at once. sigwait cannot be used:
// libraries that FFmpeg loads start threads before main, which would not block the signals.
std::stop_token InstallStopHandler() {
  static sem_t signalled;
  sem_init(&signalled, /*pshared=*/0, /*value=*/0);
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    action.sa_handler = [](int) { sem_post(&signalled); };
    action.sa_flags = SA_RESTART | SA_RESETHAND;
    sigaction(number, &action, nullptr);
  }
  const std::stop_source source;
  std::thread([stop = source]() mutable {
    while (sem_wait(&signalled) != 0) continue;
    stop.request_stop();
  }).detach();
  return source.get_token();
}

// Runs no destructors, since the capture thread may be blocked on a pipe or a device.
[[noreturn]] void ExitWithStatus(const absl::Status& status) {
  if (!status.ok()) {
    PrintCameraNote("facespace-camera",
                    Cat(status.message(), " (", v1::ErrorReason_Name(GetErrorReason(status)), ")"));
  }
  std::cout.flush();
  std::quick_exit(status.ok() ? 0 : 1);
}

[[noreturn]] void RunCamera(const CameraFlags& flags) {
  absl::StatusOr<CaptureOptions> capture_options = ReadCaptureOptions(flags);
  if (!capture_options.ok()) ExitWithStatus(capture_options.status());
  absl::StatusOr<TrackSenderOptions> sender_options = ReadSenderOptions(flags);
  if (!sender_options.ok()) ExitWithStatus(sender_options.status());

  const std::stop_token stop = InstallStopHandler();
  FrameMailbox mailbox;
  Capture capture(flags.camera, *std::move(capture_options), mailbox);
  std::thread([&] { mailbox.Close(capture.Run(stop)); }).detach();
  TrackSender sender(*std::move(sender_options));
  const absl::Status status = sender.Run(mailbox, stop);
  if (status.ok()) {
    PrintCameraNote(flags.camera,
                    Cat("read ", capture.frame_count(), " frames and sent ", sender.sent_count()));
  }
  ExitWithStatus(status);
}

int Main(int argc, char** argv) {
  CLI::App app("Streams a camera or a video to a facespace server, which records events.",
               "facespace-camera");
  app.get_formatter()->column_width(34);
  CameraFlags flags;
  AddCameraFlags(app, flags);
  app.set_version_flag("--version", "facespace-camera " FACESPACE_VERSION);
  app.footer(
      "The key is FACESPACE_API_KEY, or the admin key of a server on this machine.\n"
      "The camera's password is in --password-file or FACESPACE_CAMERA_PASSWORD. It follows the\n"
      "user of rtsp://USER@HOST/PATH, or replaces {password} anywhere in the URL.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ExtrasError&) {  // Its message would repeat a URL with its password.
    std::cerr << "There is an unknown flag, or more than one SOURCE.\n"
                 "Run with --help for more information.\n";
    return 2;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  RunCamera(flags);
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) { return facespace::Main(argc, argv); }

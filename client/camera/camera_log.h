// What facespace-camera prints.

#ifndef FACESPACE_CLIENT_CAMERA_CAMERA_LOG_H_
#define FACESPACE_CLIENT_CAMERA_CAMERA_LOG_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "facespace/v1/recognition.pb.h"

namespace facespace {

// Writes one line to standard error. Thread-safe.
void PrintCameraNote(std::string_view camera, std::string_view text);

// Prints notes about one peer, but none twice in a row, so that an outage fills no log.
class StateLog {
 public:
  explicit StateLog(std::string camera) : camera_(std::move(camera)) {}
  void Print(std::string text);

 private:
  std::string camera_;
  std::string last_text_;
};

// Prints the responses of one Track stream to standard output: each as a line of JSON, or a line
// when a track starts and when it gets a name.
class TrackPrinter {
 public:
  TrackPrinter(std::string camera, bool is_json) : camera_(std::move(camera)), is_json_(is_json) {}
  void Print(const v1::TrackResponse& response);

 private:
  std::string camera_;
  bool is_json_;
  std::map<int64_t, std::string> printed_names_;  // By track id. Empty for an unknown face.
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_CAMERA_LOG_H_

// The JSON of a detected face, with the plugins and the status fields that a request asks for.

#ifndef FACESPACE_SERVER_COMPREFACE_FACE_FORMATTER_H_
#define FACESPACE_SERVER_COMPREFACE_FACE_FORMATTER_H_

#include <chrono>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/locate/find_faces.h"
#include "server/compreface/conversions.h"

namespace facespace::compreface {

// Its construction starts the clock of `execution_time`.
class FaceFormatter {
 public:
  FaceFormatter(const Context& context, const Request& request);

  // Attributes the time so far to the detector, and the rest to the calculator.
  void EndDetection() { detection_end_ = Clock::now(); }

  // Whether the response has weights. As for Project, that needs the enrol role.
  bool includes_embedding() const { return includes_embedding_; }

  // Whether `face_count` faces reach the request's `limit`.
  bool IsAtLimit(size_t face_count) const { return limit_ > 0 && face_count >= limit_; }

  // Fails as ResponseBudget::Reserve does.
  absl::StatusOr<Json> FormatFace(const FoundFace& face, std::span<const float> weights,
                                  ResponseBudget& budget) const;

  // Adds `plugins_versions` to `object` if the request has `status`.
  void AddVersions(Json& object) const;

  // Returns {"result": faces} with the versions. Fails with NO_FACE if `faces` is empty.
  absl::StatusOr<Response> FormatResult(Json faces) const;

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  Clock::time_point detection_end_ = start_;
  std::string model_id_;
  size_t limit_;
  bool includes_status_;
  bool includes_landmarks_;
  bool includes_embedding_;
};

}  // namespace facespace::compreface

#endif  // FACESPACE_SERVER_COMPREFACE_FACE_FORMATTER_H_

#include "server/compreface/face_formatter.h"

#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "proto/errors.h"

namespace facespace::compreface {
namespace {

// Upper bounds on the JSON text, and on the memory of its tree for each byte of text.
constexpr size_t kFaceJsonBytes = 512;
constexpr size_t kWeightJsonBytes = 26;
constexpr size_t kTreeBytesPerJsonByte = 4;

bool HasPlugin(const Request& request, absl::string_view plugin) {
  for (const std::string& list : request.face_plugins()) {
    for (const absl::string_view name : absl::StrSplit(list, ',')) {
      if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(name), plugin)) return true;
    }
  }
  return false;
}

Json FormatBox(const FoundFace& face) {
  const Box& box = face.box;
  return {{"probability", std::round(double{face.confidence} * 1e5) / 1e5},
          {"x_min", box.x},
          {"y_min", box.y},
          {"x_max", box.x + box.width},
          {"y_max", box.y + box.height}};
}

// The eye centres, the base of the nose and the mouth corners.
Json FormatLandmarks(const Landmarks& landmarks) {
  const auto [left_eye, right_eye] = GetEyeCentres(landmarks);
  Json points = Json::array();
  for (const Point& point : {left_eye, right_eye, landmarks[4], landmarks[5], landmarks[6]}) {
    points.push_back(Json::array({std::lround(point.x), std::lround(point.y)}));
  }
  return points;
}

double ToMilliseconds(std::chrono::steady_clock::duration duration) {
  return static_cast<double>(std::chrono::round<std::chrono::microseconds>(duration).count()) / 1e3;
}

}  // namespace

FaceFormatter::FaceFormatter(const Context& context, const Request& request)
    : model_id_(context.snapshot->model->id()),
      limit_(request.limit()),
      includes_status_(request.status()),
      includes_landmarks_(HasPlugin(request, "landmarks")),
      includes_embedding_(HasPlugin(request, "calculator") &&
                          context.principal.Has(v1::ROLE_ENROL)) {}

absl::StatusOr<Json> FaceFormatter::FormatFace(const FoundFace& face,
                                               std::span<const float> weights,
                                               ResponseBudget& budget) const {
  const size_t bytes =
      kFaceJsonBytes + (includes_embedding_ ? weights.size() * kWeightJsonBytes : 0);
  FS_RETURN_IF_ERROR(budget.Reserve(bytes, bytes * kTreeBytesPerJsonByte));
  Json json = {{"box", FormatBox(face)}};
  if (includes_landmarks_ && face.landmarks) json["landmarks"] = FormatLandmarks(*face.landmarks);
  if (includes_embedding_) json["embedding"] = Json::array_t(weights.begin(), weights.end());
  if (includes_status_) {
    json["execution_time"] = {{"detector", ToMilliseconds(detection_end_ - start_)},
                              {"calculator", ToMilliseconds(Clock::now() - detection_end_)}};
  }
  return json;
}

void FaceFormatter::AddVersions(Json& object) const {
  if (!includes_status_) return;
  object["plugins_versions"] = {{"detector", "facespace " FACESPACE_VERSION},
                                {"calculator", "facespace model " + model_id_}};
}

absl::StatusOr<Response> FaceFormatter::FormatResult(Json faces) const {
  if (faces.empty()) return Error(v1::NO_FACE, "the image has no face");
  Json json;
  json["result"] = std::move(faces);
  AddVersions(json);
  return MakeJsonResponse(json);
}

}  // namespace facespace::compreface

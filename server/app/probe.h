// From a request's Input to faces with weights.

#ifndef FACESPACE_SERVER_APP_PROBE_H_
#define FACESPACE_SERVER_APP_PROBE_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/locate/find_faces.h"
#include "facespace/v1/recognition.pb.h"
#include "proto/errors.h"
#include "server/app/context.h"

namespace facespace {

struct ProbeFace {
  std::optional<FoundFace> face;  // Absent when the caller sent weights.
  Projection projection;
  Size image_size{};
  int image_face_count = 0;  // Set by ReadProbe: how many faces it chose from.
};

// Waits until `memory` holds what decoding `input` and locating its faces can take. `min_side_px`
// is as for DecodeReduced. Fails as PeekImageSize does, with IMAGE_TOO_LARGE if the server's memory
// limit is too low for the image, or with the error of `context.cancellation`.
absl::Status ReserveDecodeMemory(const Context& context, const v1::Input& input, int min_side_px,
                                 MemoryReservation& memory);

// Returns the faces in an image input, or only the one that `input.face` chooses.
absl::StatusOr<FoundFaces> LocateFaces(const Context& context, InputKind kind,
                                       const v1::Input& input);

// Returns the faces of any input, largest first. Those of an image are not yet projected.
absl::StatusOr<std::vector<ProbeFace>> LocateProbes(const Context& context, const v1::Input& input);

// Projects the probes that came from an image.
void ProjectProbes(const Model& model, Metrics& metrics, std::span<ProbeFace* const> probes);
void ProjectProbes(const Context& context, std::span<ProbeFace> probes);

// LocateProbes, then ProjectProbes.
absl::StatusOr<std::vector<ProbeFace>> ReadProbes(const Context& context, const v1::Input& input);

// Returns one face, chosen by `input.face` or else by `fallback`. Also fails as ChooseFace does.
absl::StatusOr<ProbeFace> ReadProbe(const Context& context, const v1::Input& input,
                                    FaceChoice fallback);

// Returns a message's `max_face_distance`, if it has one.
template <typename Message>
absl::StatusOr<std::optional<float>> ReadMaxFaceDistance(const Message& message) {
  if (!message.has_max_face_distance()) return std::nullopt;
  if (message.max_face_distance() >= 0) return message.max_face_distance();
  return Error(v1::INVALID_REQUEST, "max_face_distance must be a number from 0 up");
}

// Applies `max_face_distance` if it is set, and otherwise the model's face test.
bool IsFace(const ProbeFace& probe, std::optional<float> max_face_distance);

v1::Box ToProto(const Box& box);

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_PROBE_H_

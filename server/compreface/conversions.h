// CompreFace's equivalents of galleries, face ids, scores and inputs.

#ifndef FACESPACE_SERVER_COMPREFACE_CONVERSIONS_H_
#define FACESPACE_SERVER_COMPREFACE_CONVERSIONS_H_

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "facespace/v1/galleries.pb.h"
#include "server/app/context.h"
#include "server/compreface/messages.pb.h"

namespace facespace::compreface {

using Json = nlohmann::ordered_json;

Response MakeJsonResponse(const Json& json);

// Returns the name of the only gallery that the caller's key is limited to, or else of the default
// gallery. Fails with GALLERY_FORBIDDEN or GALLERY_NOT_FOUND.
absl::StatusOr<std::string> SelectGallery(const Context& context);

// An image id is a UUID whose last group is the face id in hexadecimal.
std::string FormatImageId(FaceId face);

// Fails with FACE_NOT_FOUND unless FormatImageId can return `image_id`.
absl::StatusOr<FaceId> ParseImageId(std::string_view image_id);

// Returns {"image_id", "subject"}.
Json FormatStoredFace(FaceId face, const std::string& subject);

// Returns the request for the face that `request.image_id` names. Fails as SelectGallery and
// ParseImageId do.
absl::StatusOr<v1::GetFaceRequest> MakeFaceLookup(const Context& context, const Request& request);

// Maps a `score` in [0, 1] linearly to [0.9, 1] for a match and to [0, 0.399] otherwise, with five
// decimals. Every threshold from 0.4 to 0.9 then reproduces the verdict.
double ComputeSimilarityFromVerdict(float score, bool is_match);

// Takes the image of the part `name` out of `part`, and applies the detection options of `request`.
// Fails if the part is missing.
absl::StatusOr<v1::Input> TakeImage(const Request& request, v1::Input& part, std::string_view name);

}  // namespace facespace::compreface

#endif  // FACESPACE_SERVER_COMPREFACE_CONVERSIONS_H_

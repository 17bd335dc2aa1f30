#include "server/compreface/conversions.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "proto/errors.h"
#include "server/compreface/errors.h"

namespace facespace::compreface {
namespace {

constexpr std::string_view kImageIdPrefix = "00000000-0000-4000-8000-";

constexpr double kMinMatchSimilarity = 0.9;
// Stays below 40% when a client rounds the percentage to one decimal or more.
constexpr double kMaxUnknownSimilarity = 0.399;

}  // namespace

Response MakeJsonResponse(const Json& json) {
  Response response;
  response.set_body(json.dump());
  return response;
}

absl::StatusOr<std::string> SelectGallery(const Context& context) {
  const auto& galleries = context.snapshot->galleries;
  const auto& allowed = context.principal.key().galleries();
  if (allowed.size() == 1) {
    if (const GalleryEntry* const gallery = galleries.Find(allowed[0])) return gallery->name;
    return Error(v1::GALLERY_NOT_FOUND, "the gallery of this key was deleted");
  }
  if (context.principal.MayUse(galleries.FindId(kDefaultGallery))) return kDefaultGallery;
  return Error(v1::GALLERY_FORBIDDEN,
               "this key is limited to several galleries, and a CompreFace request names none; "
               "create a key that is limited to one");
}

std::string FormatImageId(FaceId face) {
  return absl::StrFormat("%s%012x", ToAbsl(kImageIdPrefix), face);
}

absl::StatusOr<FaceId> ParseImageId(std::string_view image_id) {
  int64_t face = 0;
  if (image_id.starts_with(kImageIdPrefix) &&
      absl::SimpleHexAtoi(ToAbsl(image_id.substr(kImageIdPrefix.size())), &face) && face > 0 &&
      absl::EqualsIgnoreCase(FormatImageId(face), ToAbsl(image_id))) {
    return face;
  }
  return Error(v1::FACE_NOT_FOUND, "no face has this image_id");
}

Json FormatStoredFace(FaceId face, const std::string& subject) {
  return {{"image_id", FormatImageId(face)}, {"subject", subject}};
}

absl::StatusOr<v1::GetFaceRequest> MakeFaceLookup(const Context& context, const Request& request) {
  v1::GetFaceRequest lookup;
  FS_ASSIGN_OR_RETURN(*lookup.mutable_gallery(), SelectGallery(context));
  FS_ASSIGN_OR_RETURN(const FaceId face, ParseImageId(request.image_id()));
  lookup.set_face_id(face);
  lookup.set_any_subject(true);
  return lookup;
}

double ComputeSimilarityFromVerdict(float score, bool is_match) {
  const double fraction = std::clamp(score, 0.0F, 1.0F);
  const double similarity =
      is_match ? std::lerp(kMinMatchSimilarity, 1.0, fraction) : kMaxUnknownSimilarity * fraction;
  return std::round(similarity * 1e5) / 1e5;
}

absl::StatusOr<v1::Input> TakeImage(const Request& request, v1::Input& part,
                                    std::string_view name) {
  if (!part.has_image()) {
    return MakeRequestError(CompreFaceCode::kMissingPart,
                            Cat("the form part or JSON field \"", name, "\" is missing"));
  }
  part.set_min_confidence(request.det_prob_threshold());
  return std::move(part);
}

}  // namespace facespace::compreface

#include "server/compreface/errors.h"

#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "absl/strings/cord.h"
#include "proto/api/wire.h"
#include "proto/errors.h"

namespace facespace::compreface {
namespace {

constexpr char kCodePayloadUrl[] = "facespace/compreface-code";

HttpResponse MakeCodeResponse(unsigned status, CompreFaceCode code, std::string_view message) {
  const nlohmann::ordered_json body = {{"code", std::to_underlying(code)}, {"message", message}};
  return {.status = status,
          .body = body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

CompreFaceCode GetRequestErrorCode(const absl::Status& error) {
  const auto payload = error.GetPayload(kCodePayloadUrl);
  return payload ? static_cast<CompreFaceCode>(std::stoi(std::string(*payload)))
                 : CompreFaceCode::kInvalidValue;
}

}  // namespace

absl::Status MakeRequestError(CompreFaceCode code, std::string_view message) {
  absl::Status error = MakeError(v1::INVALID_REQUEST, message);
  error.SetPayload(kCodePayloadUrl, absl::Cord(std::to_string(std::to_underlying(code))));
  return error;
}

HttpResponse EncodeError(const absl::Status& error) {
  using enum CompreFaceCode;
  const std::string message(GetTruncatedMessage(error));
  switch (GetErrorReason(error)) {
    case v1::INVALID_REQUEST:
      return MakeCodeResponse(MHD_HTTP_BAD_REQUEST, GetRequestErrorCode(error), message);
    case v1::IMAGE_EMPTY:
      return MakeCodeResponse(MHD_HTTP_BAD_REQUEST, kEmptyField, message);
    case v1::IMAGE_FORMAT_UNSUPPORTED:
    case v1::IMAGE_DAMAGED:
      return MakeCodeResponse(MHD_HTTP_BAD_REQUEST, kUnreadableFile, message);
    case v1::NO_FACE:
    case v1::NOT_A_FACE:
      return MakeCodeResponse(MHD_HTTP_BAD_REQUEST, kNoFace, "No face is found in the given image");
    case v1::SEVERAL_FACES:
      return MakeCodeResponse(MHD_HTTP_BAD_REQUEST, kSeveralFaces,
                              "the image has several faces, and this call takes one");
    case v1::KEY_MISSING:
      return MakeCodeResponse(MHD_HTTP_BAD_REQUEST, kMissingKey, "the header x-api-key is missing");
    case v1::KEY_INVALID:
    case v1::GALLERY_NOT_FOUND:
      return MakeCodeResponse(MHD_HTTP_NOT_FOUND, kKeyRejected, message);
    case v1::ROLE_TOO_LOW:
    case v1::GALLERY_FORBIDDEN:
      return MakeCodeResponse(MHD_HTTP_FORBIDDEN, kKeyRejected, message);
    case v1::SUBJECT_NOT_FOUND:
      return MakeCodeResponse(MHD_HTTP_NOT_FOUND, kSubjectNotFound, message);
    case v1::SUBJECT_EXISTS:
      return MakeCodeResponse(MHD_HTTP_BAD_REQUEST, kSubjectExists, message);
    case v1::FACE_NOT_FOUND:
      return MakeCodeResponse(MHD_HTTP_NOT_FOUND, kImageNotFound, message);
    default:
      break;
  }
  // CompreFace has no code for limits or overload, so these keep the JSON API's status and
  // Retry-After.
  HttpResponse response = MakeErrorResponse(error);
  const bool is_fault = response.status == MHD_HTTP_INTERNAL_SERVER_ERROR;
  response.body =
      MakeCodeResponse(response.status, is_fault ? kServerFault : kUndefined, message).body;
  return response;
}

HttpResponse MakeUnknownRouteResponse() {
  return MakeCodeResponse(MHD_HTTP_NOT_FOUND, CompreFaceCode::kUndefined,
                          "facespace serves no CompreFace route with this verb and path");
}

}  // namespace facespace::compreface

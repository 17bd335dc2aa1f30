#include "server/http/response.h"

#include <nlohmann/json.hpp>

#include "proto/api/wire.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// There is no Access-Control header, so a page of another origin cannot read a response.
constexpr std::pair<const char*, const char*> kCommonHeaders[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"}};

unsigned ToHttpStatus(const absl::Status& error) {
  switch (GetErrorReason(error)) {
    case v1::IMAGE_FORMAT_UNSUPPORTED:
      return MHD_HTTP_UNSUPPORTED_MEDIA_TYPE;
    case v1::OVERLOADED:
      return MHD_HTTP_SERVICE_UNAVAILABLE;
    case v1::RATE_LIMITED:
      return MHD_HTTP_TOO_MANY_REQUESTS;
    case v1::DISK_FULL:
      return MHD_HTTP_INSUFFICIENT_STORAGE;
    default:
      break;
  }
  switch (error.code()) {
    case absl::StatusCode::kInvalidArgument:
      return MHD_HTTP_BAD_REQUEST;
    case absl::StatusCode::kUnauthenticated:
      return MHD_HTTP_UNAUTHORIZED;
    case absl::StatusCode::kPermissionDenied:
      return MHD_HTTP_FORBIDDEN;
    case absl::StatusCode::kNotFound:
      return MHD_HTTP_NOT_FOUND;
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kFailedPrecondition:
      return MHD_HTTP_CONFLICT;
    case absl::StatusCode::kResourceExhausted:
      return MHD_HTTP_CONTENT_TOO_LARGE;
    case absl::StatusCode::kUnavailable:
      return MHD_HTTP_SERVICE_UNAVAILABLE;
    case absl::StatusCode::kDeadlineExceeded:
      return MHD_HTTP_GATEWAY_TIMEOUT;
    default:
      return MHD_HTTP_INTERNAL_SERVER_ERROR;
  }
}

}  // namespace

HttpResponse MakeErrorResponse(const absl::Status& error) {
  const nlohmann::ordered_json details = {{"status", absl::StatusCodeToString(error.code())},
                                          {"reason", v1::ErrorReason_Name(GetErrorReason(error))},
                                          {"message", GetTruncatedMessage(error)}};
  HttpResponse response{.status = ToHttpStatus(error)};
  response.body = nlohmann::ordered_json{{"error", details}}.dump(
                      -1, ' ', false, nlohmann::json::error_handler_t::replace) +
                  '\n';
  if (response.status == MHD_HTTP_UNAUTHORIZED) response.headers = {{"WWW-Authenticate", "Bearer"}};
  if (response.status == MHD_HTTP_TOO_MANY_REQUESTS ||
      response.status == MHD_HTTP_SERVICE_UNAVAILABLE) {
    response.headers = {{"Retry-After", "1"}};
  }
  return response;
}

HttpResponse MakeRoutingErrorResponse(unsigned status, const std::string& message) {
  HttpResponse response = MakeErrorResponse(Error(v1::INVALID_REQUEST, message));
  response.status = status;
  return response;
}

MHD_Result QueueResponse(MHD_Connection* connection, const HttpResponse& response) {
  const auto body = std::visit([](std::string_view text) { return text; }, response.body);
  MHD_Response* const native = MHD_create_response_from_buffer(
      body.size(), const_cast<char*>(body.data()), MHD_RESPMEM_PERSISTENT);
  if (native == nullptr) return MHD_NO;
  MHD_add_response_header(native, MHD_HTTP_HEADER_CONTENT_TYPE, response.content_type);
  for (const auto& [name, value] : kCommonHeaders) MHD_add_response_header(native, name, value);
  for (const auto& [name, value] : response.headers)
    MHD_add_response_header(native, name, value.c_str());
  const MHD_Result queued = MHD_queue_response(connection, response.status, native);
  MHD_destroy_response(native);
  return queued;
}

}  // namespace facespace

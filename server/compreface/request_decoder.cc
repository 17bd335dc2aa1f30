#include "server/compreface/request_decoder.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "proto/errors.h"
#include "server/http/fields.h"
#include "server/http/json_codec.h"
#include "server/http/multipart.h"

namespace facespace::compreface {
namespace {

constexpr std::string_view kOptionNames[] = {"limit",
                                             "prediction_count",
                                             "det_prob_threshold",
                                             "face_plugins",
                                             "status",
                                             "detect_faces",
                                             "page",
                                             "size"};
constexpr std::string_view kDataNames[] = {"subject", "file", "source_image", "target_image"};

// An empty option means its default.
bool IsIgnored(const FormField& field) {
  if (std::ranges::contains(kOptionNames, field.name)) return field.value.empty();
  return !std::ranges::contains(kDataNames, field.name);
}

// The JavaScript SDK joins options with "?" instead of "&", so that they arrive inside the previous
// value. Moves them to parameters of their own. An escaped "?" is part of its value.
void SplitMisjoinedOptions(HttpRequest& http) {
  const std::string_view query =
      std::string_view(http.raw_target).substr(http.raw_target.find('?') + 1);
  if (!query.contains('?')) return;
  std::vector<FormField>& parameters = http.query_parameters;
  for (const std::string_view name : kOptionNames) {
    const std::string separator = Cat("?", name, "=");
    if (!query.contains(separator)) continue;
    for (size_t i = 0; i < parameters.size(); ++i) {
      std::string& value = parameters[i].value;
      const size_t offset = value.find(separator);
      if (offset == std::string::npos) continue;
      FormField option{std::string(name), value.substr(offset + separator.size())};
      value.resize(offset);
      parameters.push_back(std::move(option));
      break;
    }
  }
}

// For a Buffer, the JavaScript SDK sends a Content-Type without the boundary. The body's first line
// has it.
std::string CompleteFormType(const HttpRequest& http) {
  constexpr size_t kMaxDelimiterBytes = 72;  // RFC 2046.
  if (http.content_type.contains(';') || !http.body.starts_with("--")) return http.content_type;
  const std::string_view start = std::string_view(http.body).substr(0, kMaxDelimiterBytes);
  return Cat(http.content_type, "; boundary=", start.substr(0, start.find('\r')).substr(2));
}

absl::Status DecodeJsonBody(absl::string_view json, Request& request) {
  JsonBody body;
  // A message cannot be parsed from an array, so that becomes a field's value.
  FS_RETURN_IF_ERROR(absl::StartsWith(json, "[")
                         ? ParseJson(Cat("{\"image_ids\":", json, "}"), body)
                         : ParseJson(FromAbsl(json), body, UnknownFieldPolicy::kIgnore));
  if (body.has_file()) request.mutable_file()->set_image(std::move(*body.mutable_file()));
  if (body.has_source_image()) {
    request.mutable_source_image()->set_image(std::move(*body.mutable_source_image()));
  }
  if (body.has_target_image()) {
    request.mutable_target_image()->set_image(std::move(*body.mutable_target_image()));
  }
  if (body.has_subject()) request.set_subject(body.subject());
  request.mutable_image_ids()->Swap(body.mutable_image_ids());
  return absl::OkStatus();
}

absl::Status CheckOptions(const Request& request) {
  if (request.limit() < 0) return Error(v1::INVALID_REQUEST, "limit must not be negative");
  if (request.page() < 0) return Error(v1::INVALID_REQUEST, "page must not be negative");
  if (request.has_prediction_count() && request.prediction_count() < 1) {
    return Error(v1::INVALID_REQUEST, "prediction_count must be at least 1");
  }
  if (request.has_size() && request.size() < 1) {
    return Error(v1::INVALID_REQUEST, "size must be at least 1");
  }
  if (!(request.det_prob_threshold() >= 0 && request.det_prob_threshold() <= 1)) {
    return Error(v1::INVALID_REQUEST, "det_prob_threshold must be a number from 0 to 1");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status DecodeRequest(HttpRequest http, Request& request) {
  // The route was matched on the path up to its first NUL, which may name another subject.
  if (http.raw_target.contains("%00")) {
    return Error(v1::INVALID_REQUEST, "the URL must not contain a NUL character");
  }
  std::vector<FormField> fields;
  const absl::string_view text =
      absl::StripLeadingAsciiWhitespace(absl::StripPrefix(http.body, kUtf8ByteOrderMark));
  if (absl::StartsWithIgnoreCase(http.content_type, "multipart/form-data") && !text.empty()) {
    FS_ASSIGN_OR_RETURN(fields, ParseMultipartForm(CompleteFormType(http), http.body));
  } else if (absl::StartsWith(text, "{") || absl::StartsWith(text, "[")) {
    FS_RETURN_IF_ERROR(DecodeJsonBody(text, request));
  } else if (!text.empty()) {
    return Error(v1::INVALID_REQUEST, "the body must be a multipart form or JSON");
  }
  SplitMisjoinedOptions(http);
  fields.append_range(http.query_parameters);
  std::erase_if(fields, IsIgnored);
  fields.append_range(http.path_parameters);
  FS_RETURN_IF_ERROR(SetFields(std::move(fields), request));
  return CheckOptions(request);
}

}  // namespace facespace::compreface

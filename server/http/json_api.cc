#include "server/http/json_api.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "proto/errors.h"
#include "server/dispatch/method_table.h"
#include "server/http/fields.h"
#include "server/http/json_codec.h"
#include "server/http/multipart.h"
#include "server/http/openapi.h"

namespace facespace {
namespace {

absl::StatusOr<HttpResponse> EncodeJsonResponse(const Message& response,
                                                ByteReserver reserve_bytes) {
  FS_ASSIGN_OR_RETURN(std::string json, PrintJson(response, reserve_bytes));
  return HttpResponse{.body = std::move(json)};
}

}  // namespace

bool IsServedAsJson(const google::protobuf::MethodDescriptor& method) {
  return !method.server_streaming() || method.input_type()->FindFieldByName("items") != nullptr ||
         method.input_type()->FindFieldByName("cursor") != nullptr;
}

std::string GetFileFieldName(const google::protobuf::Descriptor& request_type) {
  if (request_type.FindFieldByName("input") != nullptr) return "image";
  return request_type.FindFieldByName("model") != nullptr ? "model" : "";
}

absl::Status DecodeJsonApiRequest(HttpRequest request, google::protobuf::Message& message) {
  const absl::string_view text =
      absl::StripLeadingAsciiWhitespace(absl::StripPrefix(request.body, kUtf8ByteOrderMark));
  // curl labels both JSON and files as a URL-encoded form. No image or model file starts with "{".
  const bool is_json =
      absl::StartsWithIgnoreCase(request.content_type, kJsonType) || absl::StartsWith(text, "{");
  const std::string file_field = GetFileFieldName(*message.GetDescriptor());
  std::vector<FormField> fields;
  if (absl::StartsWithIgnoreCase(request.content_type, "multipart/form-data")) {
    FS_ASSIGN_OR_RETURN(fields, ParseMultipartForm(request.content_type, request.body));
  } else if (!text.empty() && !is_json && !file_field.empty()) {
    fields.push_back({file_field, std::move(request.body)});
  } else if (!text.empty()) {
    FS_RETURN_IF_ERROR(ParseJson(FromAbsl(text), message));
  }
  FS_RETURN_IF_ERROR(SetFields(std::move(fields), message));
  return SetFields(std::move(request.query_parameters), message);
}

void AddJsonApiRoutes(RouteTable& routes) {
  for (const MethodSpec& method : GetApiMethodSpecs()) {
    const std::string path = "/v1/" + method.name();
    if (IsServedAsJson(*method.descriptor)) {
      routes.Add(MHD_HTTP_METHOD_POST, path,
                 CallRoute{&method, DecodeJsonApiRequest, EncodeJsonResponse});
    } else {
      routes.Add("", path, [&method] {
        return MakeRoutingErrorResponse(
            MHD_HTTP_NOT_IMPLEMENTED, Cat(method.name(), " is a stream, which only gRPC carries"));
      });
    }
  }
  routes.Add(MHD_HTTP_METHOD_GET, "/openapi.json",
             [] { return HttpResponse{.body = std::string_view(GetOpenApiDocument())}; });
}

}  // namespace facespace

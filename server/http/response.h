// An HTTP response, and the mapping from errors to HTTP statuses.

#ifndef FACESPACE_SERVER_HTTP_RESPONSE_H_
#define FACESPACE_SERVER_HTTP_RESPONSE_H_

#include <microhttpd.h>

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"

namespace facespace {

inline constexpr char kJsonType[] = "application/json";
inline constexpr char kTextType[] = "text/plain; charset=utf-8";

struct HttpResponse {
  unsigned status = MHD_HTTP_OK;
  const char* content_type = kJsonType;
  std::variant<std::string, std::string_view> body{};  // A view must be of static data.
  std::vector<std::pair<const char*, std::string>> headers{};
};

// The JSON API's error body, with the HTTP status for the error's reason.
HttpResponse MakeErrorResponse(const absl::Status& error);

// For a request that matches no route.
HttpResponse MakeRoutingErrorResponse(unsigned status, const std::string& message);

// Adds the headers that every response has. `response` must stay valid until the request ends.
MHD_Result QueueResponse(MHD_Connection* connection, const HttpResponse& response);

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_RESPONSE_H_

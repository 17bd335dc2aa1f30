// Maps an HTTP verb and path to an RPC or to a fixed response. An HTTP API is an adapter that adds
// routes; keys, limits and handlers are shared.

#ifndef FACESPACE_SERVER_HTTP_ROUTE_TABLE_H_
#define FACESPACE_SERVER_HTTP_ROUTE_TABLE_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/dispatch/method_spec.h"
#include "server/http/request.h"
#include "server/http/response.h"

namespace facespace {

// Returns the value of a request header, or an empty view.
using HeaderReader = absl::FunctionRef<std::string_view(const char* name)>;

// Accounts for bytes that an encoder is about to allocate.
using ByteReserver = absl::FunctionRef<absl::Status(size_t bytes)>;

// Reads the key from "Authorization: Bearer KEY".
std::string_view ReadBearerKey(HeaderReader get_header);

// Translates between HTTP and one request and response of `method`.
struct CallRoute {
  const MethodSpec* method = nullptr;
  std::function<absl::Status(HttpRequest, Message& request)> decode_request;
  std::function<absl::StatusOr<HttpResponse>(const Message& response, ByteReserver)>
      encode_response;
  HttpResponse (*encode_error)(const absl::Status&) = MakeErrorResponse;
  std::string_view (*read_api_key)(HeaderReader) = ReadBearerKey;
};

// Needs no key. Runs on the connection's thread, and so must be cheap.
using DirectRoute = std::function<HttpResponse()>;

using Route = std::variant<CallRoute, DirectRoute>;

struct CallMatch {
  const CallRoute* route = nullptr;
  std::vector<FormField> path_parameters;
};

// Match is thread-safe once all routes have been added.
class RouteTable {
 public:
  // A segment of `pattern` such as "{id}" matches any non-empty segment, and a last one such as
  // "{name...}" the rest of the path. Where several patterns match, a literal segment takes
  // precedence. A GET route serves HEAD too, and an empty `verb` matches every verb.
  void Add(std::string_view verb, std::string_view pattern, Route route);

  // Returns the call to make, or else the response: a DirectRoute's, 404 or 405.
  std::variant<CallMatch, HttpResponse> Match(std::string_view verb, std::string_view path) const;

 private:
  using RoutesByVerb = std::map<std::string, Route, std::less<>>;

  const RoutesByVerb* FindPath(std::string_view path, std::vector<FormField>& parameters) const;

  std::map<std::string, RoutesByVerb, std::less<>> literal_paths_;
  std::map<std::string, RoutesByVerb> patterns_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_ROUTE_TABLE_H_

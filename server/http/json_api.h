// The adapter that serves each RPC as POST /v1/METHOD. docs/http.md specifies it.

#ifndef FACESPACE_SERVER_HTTP_JSON_API_H_
#define FACESPACE_SERVER_HTTP_JSON_API_H_

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/http/request.h"
#include "server/http/route_table.h"

namespace facespace {

void AddJsonApiRoutes(RouteTable& routes);

// Fills in `message` from the body, which is JSON, a form or a file, and then from the query. Fails
// with INVALID_REQUEST or LIMIT_EXCEEDED.
absl::Status DecodeJsonApiRequest(HttpRequest request, google::protobuf::Message& message);

// Whether one request and one response can carry `method`: it is unary, it takes batches, or it
// resumes from a cursor.
bool IsServedAsJson(const google::protobuf::MethodDescriptor& method);

// The field that a body which is a file sets: "image", "model", or empty if there is none.
std::string GetFileFieldName(const google::protobuf::Descriptor& request_type);

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_JSON_API_H_

// Sets a message's fields from form parts or query parameters. docs/http.md specifies the names.

#ifndef FACESPACE_SERVER_HTTP_FIELDS_H_
#define FACESPACE_SERVER_HTTP_FIELDS_H_

#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/http/request.h"

namespace facespace {

// Fails with INVALID_REQUEST.
absl::Status SetFields(std::vector<FormField> fields, google::protobuf::Message& message);

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_FIELDS_H_

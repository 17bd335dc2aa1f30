// Parses multipart/form-data (RFC 7578).

#ifndef FACESPACE_SERVER_HTTP_MULTIPART_H_
#define FACESPACE_SERVER_HTTP_MULTIPART_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/http/request.h"

namespace facespace {

// `content_type` is the header's whole value. Fails with INVALID_REQUEST.
absl::StatusOr<std::vector<FormField>> ParseMultipartForm(const std::string& content_type,
                                                          std::string_view body);

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_MULTIPART_H_

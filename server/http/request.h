// An HTTP request whose body has arrived, as a route's decoder receives it.

#ifndef FACESPACE_SERVER_HTTP_REQUEST_H_
#define FACESPACE_SERVER_HTTP_REQUEST_H_

#include <string>
#include <vector>

namespace facespace {

// A part of a form, a query parameter or a path parameter.
struct FormField {
  std::string name;
  std::string value;
};

struct HttpRequest {
  std::string content_type{};
  std::string body{};
  std::vector<FormField> path_parameters{};
  std::vector<FormField> query_parameters{};
  std::string raw_target{};  // The path and the query as they were sent, with their escapes.
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_REQUEST_H_

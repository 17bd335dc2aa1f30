// The JSON API as an OpenAPI 3.0 document, generated from the protos and their comments.

#ifndef FACESPACE_SERVER_HTTP_OPENAPI_H_
#define FACESPACE_SERVER_HTTP_OPENAPI_H_

#include <string>

namespace facespace {

const std::string& GetOpenApiDocument();

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_OPENAPI_H_

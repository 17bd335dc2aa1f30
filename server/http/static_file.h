// A file that the HTTP listener serves without a key. The views must be of static data.

#ifndef FACESPACE_SERVER_HTTP_STATIC_FILE_H_
#define FACESPACE_SERVER_HTTP_STATIC_FILE_H_

#include <string_view>

namespace facespace {

struct StaticFile {
  std::string_view path;
  const char* type;
  std::string_view contents;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_STATIC_FILE_H_

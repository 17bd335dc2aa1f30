#include "server/console/console.h"

namespace facespace {
namespace embedded {
std::string_view ConsolePage();
std::string_view ConsoleIcon();
std::string_view ConsoleScript();
std::string_view ConsoleStyle();
}  // namespace embedded

std::vector<StaticFile> ConsoleFiles() {
  return {{"/", "text/html; charset=utf-8", embedded::ConsolePage()},
          {"/icon.svg", "image/svg+xml", embedded::ConsoleIcon()},
          {"/console.js", "text/javascript; charset=utf-8", embedded::ConsoleScript()},
          {"/console.css", "text/css; charset=utf-8", embedded::ConsoleStyle()}};
}

}  // namespace facespace

// The web console's static files, embedded in the executable.

#ifndef FACESPACE_SERVER_CONSOLE_CONSOLE_H_
#define FACESPACE_SERVER_CONSOLE_CONSOLE_H_

#include <vector>

#include "server/http/static_file.h"

namespace facespace {

std::vector<StaticFile> ConsoleFiles();

}  // namespace facespace

#endif  // FACESPACE_SERVER_CONSOLE_CONSOLE_H_

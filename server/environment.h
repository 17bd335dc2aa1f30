// Finds environment variables that look like settings but are not.

#ifndef FACESPACE_SERVER_ENVIRONMENT_H_
#define FACESPACE_SERVER_ENVIRONMENT_H_

#include <span>
#include <string>
#include <vector>

namespace facespace {

// Returns the names of the FACESPACE_ variables that are set, other than `flag_variables` and those
// that the server or another of the project's programs reads by name.
std::vector<std::string> FindUnknownVariables(std::span<const std::string> flag_variables);

}  // namespace facespace

#endif  // FACESPACE_SERVER_ENVIRONMENT_H_

// Paths and keys by which a client finds a server on the same machine.

#ifndef FACESPACE_CORE_BASE_LOCAL_SERVER_H_
#define FACESPACE_CORE_BASE_LOCAL_SERVER_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace facespace {

// $XDG_DATA_HOME/facespace, or ~/.local/share/facespace.
std::filesystem::path GetDefaultDataDirectory();

std::filesystem::path GetAdminKeyPath(const std::filesystem::path& data_directory);

// The symbolic link to the admin key of the server running on `port`, under $XDG_STATE_HOME.
std::filesystem::path GetAdminKeyLinkPath(int port);

// Returns the key with surrounding white space removed. Fails as ReadFile does, or with
// KEY_INVALID.
absl::StatusOr<std::string> ReadKeyFile(const std::filesystem::path& path);

// Returns the key in the environment variable `name`, or in the file given by `name`_FILE. Returns
// an empty string if neither is set.
absl::StatusOr<std::string> ReadKeyFromEnvironment(const std::string& name);

}  // namespace facespace

#endif  // FACESPACE_CORE_BASE_LOCAL_SERVER_H_

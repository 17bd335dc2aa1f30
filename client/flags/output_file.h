// Guards against an output path that names an unrelated file by mistake.

#ifndef FACESPACE_CLIENT_FLAGS_OUTPUT_FILE_H_
#define FACESPACE_CLIENT_FLAGS_OUTPUT_FILE_H_

#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"

namespace facespace {

// Returns the file that writing to `path` should replace, with symbolic links resolved. Fails with
// INVALID_REQUEST if it is not a regular file, or if it is a database or an admin key.
absl::StatusOr<std::filesystem::path> ResolveOutputFile(const std::filesystem::path& path);

// Writes `bytes` atomically. Fails as ResolveOutputFile does, or if `path` has contents that do not
// start with `signature`, which identifies the format called `format_name`.
absl::Status WriteOutputFile(const std::filesystem::path& path, std::string_view bytes,
                             std::string_view signature, std::string_view format_name);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_FLAGS_OUTPUT_FILE_H_

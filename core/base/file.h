// Reads and writes whole files. Thread-safe. Error messages include the path.

#ifndef FACESPACE_CORE_BASE_FILE_H_
#define FACESPACE_CORE_BASE_FILE_H_

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace facespace {

// Reads a file or a pipe to its end. Fails with FILE_NOT_FOUND, STORAGE_FAILED, or LIMIT_EXCEEDED
// if it has more than `max_bytes`.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes);

// Replaces `path` atomically and syncs it, so a crash leaves the old file or the new one. The
// file's mode is 0600, since most output is biometric data.
absl::Status WriteFileAtomically(const std::filesystem::path& path, std::string_view bytes);

// As above, for contents that `write` produces. On failure, `path` is unchanged.
absl::Status WriteFileAtomically(const std::filesystem::path& path,
                                 const std::function<absl::Status(std::FILE*)>& write);

// Syncs the finished file `temporary`, renames it to `path` and syncs the directory.
absl::Status CommitFile(const std::filesystem::path& temporary, const std::filesystem::path& path);

// Opens an unlinked temporary file in `directory` for reading and writing.
absl::StatusOr<std::shared_ptr<std::FILE>> OpenAnonymousFile(
    const std::filesystem::path& directory);

// Converts the current `errno` to a status. `action` is the failed operation, such as "read".
absl::Status FileError(std::string_view action, const std::filesystem::path& path);

}  // namespace facespace

#endif  // FACESPACE_CORE_BASE_FILE_H_

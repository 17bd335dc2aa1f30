#include "client/flags/output_file.h"

#include <algorithm>
#include <fstream>
#include <string>

#include "core/base/file.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// Empty if the file is absent or unreadable.
std::string ReadFilePrefix(const std::filesystem::path& path, size_t size) {
  std::string prefix(size, '\0');
  std::ifstream file(path, std::ios::binary);
  prefix.resize(file.read(prefix.data(), static_cast<std::streamsize>(size)).gcount());
  return prefix;
}

}  // namespace

absl::StatusOr<std::filesystem::path> ResolveOutputFile(const std::filesystem::path& path) {
  constexpr std::string_view kSqliteSignature = "SQLite format 3";
  constexpr std::string_view kStoreFileNames[] = {
      "facespace.db", "facespace.db-wal", "facespace.db-shm", "facespace.db-journal", "admin.key"};
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) {
    return Error(v1::INVALID_REQUEST, path.string(), " is not a regular file");
  }
  std::filesystem::path resolved = std::filesystem::weakly_canonical(path, error);
  if (error)
    return Error(v1::STORAGE_FAILED, "cannot write ", path.string(), ": ", error.message());
  if (std::ranges::contains(kStoreFileNames, resolved.filename().string()) ||
      ReadFilePrefix(resolved, kSqliteSignature.size()) == kSqliteSignature) {
    return Error(v1::INVALID_REQUEST, path.string(),
                 " is a database or another file of a data directory, which is never replaced; "
                 "choose another name");
  }
  return resolved;
}

absl::Status WriteOutputFile(const std::filesystem::path& path, std::string_view bytes,
                             std::string_view signature, std::string_view format_name) {
  FS_ASSIGN_OR_RETURN(const std::filesystem::path resolved, ResolveOutputFile(path));
  std::error_code error;
  const bool has_contents = std::filesystem::file_size(resolved, error) > 0 && !error;
  if (has_contents && ReadFilePrefix(resolved, signature.size()) != signature) {
    return Error(v1::INVALID_REQUEST, path.string(), " already exists and is not ", format_name,
                 "; choose another name, or delete it");
  }
  return WriteFileAtomically(resolved, bytes);
}

}  // namespace facespace

// The data directory: its lock, and atomic creation of its database file.

#ifndef FACESPACE_SERVER_STORE_DATA_DIRECTORY_H_
#define FACESPACE_SERVER_STORE_DATA_DIRECTORY_H_

#include <filesystem>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "server/store/schema.h"

namespace facespace {

// Creates `directory`, accessible only by its owner, if it does not exist.
absl::Status CreatePrivateDirectory(const std::filesystem::path& directory);

// An exclusive lock on a data directory, held until destruction.
class DirectoryLock {
 public:
  // Creates the directory if needed, and removes what an interrupted InstallDatabase left in it.
  // Fails with IN_USE.
  static absl::StatusOr<std::unique_ptr<DirectoryLock>> Acquire(
      const std::filesystem::path& directory);
  explicit DirectoryLock(int descriptor) : descriptor_(descriptor) {}
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock();

 private:
  int descriptor_;
};

std::filesystem::path GetDatabasePath(const std::filesystem::path& directory);

// Creates a database under a temporary name, lets `populate` write to it, and renames it over the
// directory's database. A failure or a crash changes nothing, so an existing database file always
// has its tables. The caller holds the directory's lock.
absl::Status InstallDatabase(const std::filesystem::path& directory, const FormatOptions& format,
                             const std::function<absl::Status(Connection&)>& populate);

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_DATA_DIRECTORY_H_

#include "server/store/data_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "absl/cleanup/cleanup.h"
#include "core/base/file.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr char kTemporaryDatabaseName[] = "restoring.db";

void RemoveLogFiles(const std::filesystem::path& database) {
  std::error_code ignored;
  for (const char* suffix : {"-wal", "-shm", "-journal"}) {
    std::filesystem::remove(database.string() + suffix, ignored);
  }
}

void RemoveTemporaryDatabase(const std::filesystem::path& directory) {
  RemoveLogFiles(directory / kTemporaryDatabaseName);
  std::error_code ignored;
  std::filesystem::remove(directory / kTemporaryDatabaseName, ignored);
}

}  // namespace

absl::Status CreatePrivateDirectory(const std::filesystem::path& directory) {
  std::error_code error;
  if (std::filesystem::create_directories(directory, error)) chmod(directory.c_str(), 0700);
  if (!error) return absl::OkStatus();
  return Error(v1::STORAGE_FAILED, "cannot create the data directory ", directory.string(), ": ",
               error.message());
}

absl::StatusOr<std::unique_ptr<DirectoryLock>> DirectoryLock::Acquire(
    const std::filesystem::path& directory) {
  FS_RETURN_IF_ERROR(CreatePrivateDirectory(directory));
  const int descriptor = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return FileError("open the data directory", directory);
  auto lock = std::make_unique<DirectoryLock>(descriptor);
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
    RemoveTemporaryDatabase(directory);
    return lock;
  }
  if (errno != EWOULDBLOCK) return FileError("lock the data directory", directory);
  return Error(v1::IN_USE, "the data directory ", directory.string(),
               " is already in use by another facespace-server; stop that one, or choose another "
               "directory with --data");
}

DirectoryLock::~DirectoryLock() { close(descriptor_); }

std::filesystem::path GetDatabasePath(const std::filesystem::path& directory) {
  return directory / "facespace.db";
}

absl::Status InstallDatabase(const std::filesystem::path& directory, const FormatOptions& format,
                             const std::function<absl::Status(Connection&)>& populate) {
  const std::filesystem::path temporary = directory / kTemporaryDatabaseName;
  const absl::Cleanup remove_temporary = [&] { RemoveTemporaryDatabase(directory); };
  {
    FS_ASSIGN_OR_RETURN(const auto database, CreateSqlite(temporary, format));
    FS_RETURN_IF_ERROR(populate(*database));
    FS_RETURN_IF_ERROR(database->Purge().status());
  }
  // The old log must not be applied to the new file. Opening and closing the old database first
  // checkpoints that log, so a crash before the rename loses nothing. A corrupt one is just
  // replaced.
  const std::filesystem::path target = GetDatabasePath(directory);
  OpenSqlite(target, format).IgnoreError();
  RemoveLogFiles(target);
  return CommitFile(temporary, target);
}

}  // namespace facespace

#include "core/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "proto/errors.h"

namespace facespace {
namespace {

absl::Status SyncPath(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return FileError("open", path);
  const absl::Cleanup closer = [file] { close(file); };
  return fsync(file) == 0 ? absl::OkStatus() : FileError("sync", path);
}

// Returns null and sets errno on failure.
std::shared_ptr<std::FILE> CreateTemporary(const std::filesystem::path& directory,
                                           std::string& name) {
  name = (directory / ".facespace-XXXXXX").string();
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  std::FILE* const file = descriptor < 0 ? nullptr : fdopen(descriptor, "w+");
  if (file == nullptr) return nullptr;
  return {file, [](std::FILE* opened) { std::fclose(opened); }};
}

}  // namespace

absl::Status FileError(std::string_view action, const std::filesystem::path& path) {
  const int number = errno;
  v1::ErrorReason reason = v1::STORAGE_FAILED;
  if (number == ENOENT) reason = v1::FILE_NOT_FOUND;
  if (number == ENOSPC || number == EDQUOT) reason = v1::DISK_FULL;
  return Error(reason, "cannot ", action, " ", path.string(), ": ",
               std::generic_category().message(number));
}

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return FileError("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat file_status{};
  if (fstat(file, &file_status) != 0) return FileError("read", path);

  std::string bytes;
  size_t byte_count = 0;
  while (std::max<size_t>(byte_count, file_status.st_size) <= max_bytes) {
    if (byte_count == bytes.size())
      bytes.resize(std::max<size_t>(file_status.st_size + 1, 2 * byte_count + 1));
    const ssize_t count = read(file, bytes.data() + byte_count, bytes.size() - byte_count);
    if (count < 0 && errno != EINTR) return FileError("read", path);
    if (count == 0) {
      bytes.resize(byte_count);
      return bytes;
    }
    byte_count += std::max<ssize_t>(count, 0);
  }
  return Error(v1::LIMIT_EXCEEDED, path.string(), " is larger than the limit of ",
               static_cast<double>(max_bytes) / (1 << 20), " MiB");
}

absl::Status CommitFile(const std::filesystem::path& temporary, const std::filesystem::path& path) {
  FS_RETURN_IF_ERROR(SyncPath(temporary));
  if (rename(temporary.c_str(), path.c_str()) != 0) return FileError("write", path);
  return SyncPath(path.has_parent_path() ? path.parent_path() : ".");
}

absl::Status WriteFileAtomically(const std::filesystem::path& path,
                                 const std::function<absl::Status(std::FILE*)>& write) {
  std::string temporary;
  const std::shared_ptr<std::FILE> file = CreateTemporary(path.parent_path(), temporary);
  if (!file) return FileError("write", path);
  const absl::Cleanup remove_temporary = [&] { unlink(temporary.c_str()); };
  FS_RETURN_IF_ERROR(write(file.get()));
  if (std::fflush(file.get()) != 0 || std::ferror(file.get()) != 0) return FileError("write", path);
  return CommitFile(temporary, path);
}

absl::Status WriteFileAtomically(const std::filesystem::path& path, std::string_view bytes) {
  return WriteFileAtomically(path, [&](std::FILE* file) {
    const bool written = bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1;
    return written ? absl::OkStatus() : FileError("write", path);
  });
}

absl::StatusOr<std::shared_ptr<std::FILE>> OpenAnonymousFile(
    const std::filesystem::path& directory) {
  std::string name;
  std::shared_ptr<std::FILE> file = CreateTemporary(directory, name);
  if (!file || unlink(name.c_str()) != 0) return FileError("write in", directory);
  return file;
}

}  // namespace facespace

// A SQLite VFS that injects I/O errors and simulates power loss.

#ifndef FACESPACE_TESTS_CRASH_FAULTY_DISK_H_
#define FACESPACE_TESTS_CRASH_FAULTY_DISK_H_

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <vector>

namespace facespace {

enum class DiskCall { kOpen, kRead, kWrite, kTruncate, kSync };

// Intercepts the calls on the files of one directory, which must start empty.
class FaultyDisk {
 public:
  using Files = std::map<std::string, std::string>;  // Contents by name.

  // Registers the VFS. Must be called before the process opens its first store.
  static void Install();

  explicit FaultyDisk(const std::filesystem::path& directory);
  ~FaultyDisk();

  // Runs before each call, one at a time. A result other than SQLITE_OK fails the call.
  std::function<int(DiskCall)> before_call = [](DiskCall) { return 0; };

  // If false, a sync succeeds and does nothing, as when syncing is turned off.
  bool syncs = true;

  // The synced data and a random subset of the unsynced sectors. Call it from `before_call`, or
  // while there is no I/O.
  Files SimulatePowerLoss(std::mt19937& random) const;

 private:
  friend struct FaultyVfs;

  struct Change {
    size_t offset = 0;
    std::string bytes;  // Empty for a truncation.
  };
  struct File {
    std::string durable;
    std::vector<Change> unsynced;
  };

  static void Apply(const Change& change, std::string& contents);

  const std::filesystem::path directory_;
  std::mutex mutex_;
  std::map<std::string, File> files_;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_CRASH_FAULTY_DISK_H_

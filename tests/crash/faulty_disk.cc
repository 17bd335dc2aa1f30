#include "tests/crash/faulty_disk.h"

#include <sqlite3.h>

#include <atomic>
#include <fstream>
#include <iterator>
#include <utility>

namespace facespace {

// Wraps SQLite's default VFS. A FileState follows each sqlite3_file in memory.
struct FaultyVfs {
  static constexpr size_t kSectorBytes = 4096;

  static inline sqlite3_vfs* base = nullptr;
  static inline std::atomic<FaultyDisk*> disk = nullptr;

  struct FileState {
    const char* name;
    const sqlite3_io_methods* methods;
  };

  static FileState& GetFileState(sqlite3_file* file) {
    return *reinterpret_cast<FileState*>(reinterpret_cast<char*>(file) + base->szOsFile);
  }

  // If `path` is in the disk's directory, runs its `before_call` hook and, on success, `record`.
  template <typename Record>
  static int InterceptCall(const std::filesystem::path& path, DiskCall call, const Record& record) {
    FaultyDisk* const owner = disk;
    if (owner == nullptr || path.parent_path() != owner->directory_) return SQLITE_OK;
    const std::lock_guard lock(owner->mutex_);
    const int code = owner->before_call(call);
    if (code == SQLITE_OK) record(owner->files_[path.filename()]);
    return code;
  }

  static int Read(sqlite3_file* file, void* data, int size, sqlite3_int64 offset) {
    const int code = InterceptCall(GetFileState(file).name, DiskCall::kRead, [](auto&) {});
    return code != SQLITE_OK ? code : GetFileState(file).methods->xRead(file, data, size, offset);
  }

  static int Write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
    const int code =
        InterceptCall(GetFileState(file).name, DiskCall::kWrite, [&](FaultyDisk::File& tracked) {
          const std::string_view bytes(static_cast<const char*>(data), size);
          for (size_t done = 0; done < bytes.size();) {
            const size_t count = kSectorBytes - (offset + done) % kSectorBytes;
            tracked.unsynced.push_back({offset + done, std::string(bytes.substr(done, count))});
            done += count;
          }
        });
    return code != SQLITE_OK ? code : GetFileState(file).methods->xWrite(file, data, size, offset);
  }

  static int Truncate(sqlite3_file* file, sqlite3_int64 size) {
    const int code =
        InterceptCall(GetFileState(file).name, DiskCall::kTruncate, [&](FaultyDisk::File& tracked) {
          tracked.unsynced.push_back({static_cast<size_t>(size), ""});
        });
    return code != SQLITE_OK ? code : GetFileState(file).methods->xTruncate(file, size);
  }

  // The real files need no sync, since power loss is only simulated.
  static int Sync(sqlite3_file* file, int /*flags*/) {
    return InterceptCall(GetFileState(file).name, DiskCall::kSync, [&](FaultyDisk::File& tracked) {
      if (!disk.load()->syncs) return;
      for (const auto& change : std::exchange(tracked.unsynced, {})) {
        FaultyDisk::Apply(change, tracked.durable);
      }
    });
  }

  static int Delete(sqlite3_vfs* /*vfs*/, const char* name, int sync_directory) {
    const int code =
        InterceptCall(name, DiskCall::kTruncate, [](FaultyDisk::File& tracked) { tracked = {}; });
    return code != SQLITE_OK ? code : base->xDelete(base, name, sync_directory);
  }

  static int Open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* out) {
    const char* const path = name != nullptr ? name : "";
    file->pMethods = nullptr;
    // A file that appears without a write through SQLite was synced and then renamed into place.
    int code = InterceptCall(path, DiskCall::kOpen, [&](FaultyDisk::File& tracked) {
      if (!tracked.durable.empty() || !tracked.unsynced.empty()) return;
      std::ifstream existing(path, std::ios::binary);
      tracked.durable.assign(std::istreambuf_iterator<char>(existing), {});
    });
    if (code == SQLITE_OK) code = base->xOpen(base, name, file, flags, out);
    if (code != SQLITE_OK) return code;
    GetFileState(file) = {path, file->pMethods};
    // Databases and logs have different method tables, since only databases are locked.
    static std::mutex tables_mutex;
    static std::map<const sqlite3_io_methods*, sqlite3_io_methods> tables;
    const std::lock_guard lock(tables_mutex);
    const auto [table, is_new] = tables.try_emplace(file->pMethods, *file->pMethods);
    if (is_new) {
      table->second.xRead = Read;
      table->second.xWrite = Write;
      table->second.xTruncate = Truncate;
      table->second.xSync = Sync;
    }
    file->pMethods = &table->second;
    return SQLITE_OK;
  }
};

void FaultyDisk::Install() {
  static sqlite3_vfs vfs = *(FaultyVfs::base = sqlite3_vfs_find(nullptr));
  vfs.zName = "faulty";
  vfs.szOsFile = FaultyVfs::base->szOsFile + static_cast<int>(sizeof(FaultyVfs::FileState));
  vfs.xOpen = FaultyVfs::Open;
  vfs.xDelete = FaultyVfs::Delete;
  sqlite3_vfs_register(&vfs, /*makeDflt=*/1);
}

FaultyDisk::FaultyDisk(const std::filesystem::path& directory)
    : directory_(std::filesystem::canonical(directory)) {
  FaultyVfs::disk = this;
}

FaultyDisk::~FaultyDisk() { FaultyVfs::disk = nullptr; }

void FaultyDisk::Apply(const Change& change, std::string& contents) {
  const size_t end = change.offset + change.bytes.size();
  if (change.bytes.empty() || end > contents.size()) contents.resize(end);
  contents.replace(change.offset, change.bytes.size(), change.bytes);
}

FaultyDisk::Files FaultyDisk::SimulatePowerLoss(std::mt19937& random) const {
  std::bernoulli_distribution survives(static_cast<double>(random() % 5) / 4);
  Files surviving;
  for (const auto& [name, file] : files_) {
    std::string& contents = surviving[name] = file.durable;
    for (const Change& change : file.unsynced) {
      if (survives(random)) Apply(change, contents);
    }
  }
  return surviving;
}

}  // namespace facespace

#include "server/store/store.h"

#include "absl/cleanup/cleanup.h"
#include "proto/errors.h"
#include "server/store/sqlite.h"

namespace facespace {

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::filesystem::path& directory,
                                                   const std::string& database,
                                                   const FormatOptions& format) {
  auto store = std::make_unique<Store>();
  store->directory_ = directory;
  store->database_ = database;
  store->codec_ = format.codec;
  if (store->shared()) {
    FS_RETURN_IF_ERROR(CreatePrivateDirectory(directory));
    FS_ASSIGN_OR_RETURN(store->writer_, OpenPostgres(database, format));
    return store;
  }
  FS_ASSIGN_OR_RETURN(store->lock_, DirectoryLock::Acquire(directory));
  const std::filesystem::path path = GetDatabasePath(directory);
  std::error_code ignored;
  if (std::filesystem::symlink_status(path, ignored).type() ==
      std::filesystem::file_type::not_found) {
    if (HasWriteAheadLog(path)) {
      return Error(v1::STORAGE_FAILED, path.string(),
                   " is missing, but its write-ahead log exists. Put the file back, restore a "
                   "backup, or move the data directory away to start a new store");
    }
    FS_RETURN_IF_ERROR(
        InstallDatabase(directory, format, [](Connection&) { return absl::OkStatus(); }));
  }
  FS_ASSIGN_OR_RETURN(store->writer_, OpenSqlite(path, format));
  return store;
}

std::unique_ptr<Connection> Store::ConnectWithShortTimeout() const {
  return ConnectPostgres(database_, *codec_, /*use_poll_timeout=*/true);
}

absl::StatusOr<PurgeResult> Store::Purge() {
  const int64_t finished_before = finished_read_count_;
  FS_ASSIGN_OR_RETURN(const bool done, writer_->Purge());
  if (done) return PurgeResult::kDone;
  // The counts are equal only if no read of this process overlapped the attempt.
  return started_read_count_ == finished_before ? PurgeResult::kBlockedByOtherProcess
                                                : PurgeResult::kBlockedByOwnReader;
}

absl::Status Store::Read(const std::function<void(Connection&)>& read) {
  ++started_read_count_;
  const absl::Cleanup count_finished = [this] { ++finished_read_count_; };
  std::unique_ptr<Connection> reader;
  {
    const std::lock_guard lock(mutex_);
    if (!idle_readers_.empty()) {
      reader = std::move(idle_readers_.back());
      idle_readers_.pop_back();
    }
  }
  if (!reader) {
    FS_RETURN_IF_ERROR(writer_->CheckFiles());  // The path may now name another store.
    reader = shared() ? ConnectPostgres(database_, *codec_)
                      : ConnectSqlite(GetDatabasePath(directory_), *codec_);
    FS_RETURN_IF_ERROR(reader->status());
  }
  reader->BeginReading();
  read(*reader);
  absl::Status status = reader->End();
  const std::lock_guard lock(mutex_);
  idle_readers_.push_back(std::move(reader));
  return status;
}

}  // namespace facespace

// The database, in the data directory or in PostgreSQL, and the connections to it.

#ifndef FACESPACE_SERVER_STORE_STORE_H_
#define FACESPACE_SERVER_STORE_STORE_H_

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/connection.h"
#include "server/store/data_directory.h"

namespace facespace {

enum class PurgeResult { kDone, kBlockedByOwnReader, kBlockedByOtherProcess };

class Store {
 public:
  // Opens the SQLite store in `directory`, creating it if there is none. If `database` is a
  // PostgreSQL URL, the directory holds only temporary files and is not locked. Fails as
  // DirectoryLock::Acquire, OpenSqlite and OpenPostgres do.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const std::filesystem::path& directory,
                                                     const std::string& database,
                                                     const FormatOptions& format = {});

  const std::filesystem::path& directory() const { return directory_; }
  const std::string& database() const { return database_; }  // Empty unless shared().
  const RecordCodec& codec() const { return *codec_; }

  // Whether other servers may write to it too.
  bool shared() const { return !database_.empty(); }

  // A connection to a shared store whose statements time out within seconds.
  std::unique_ptr<Connection> ConnectWithShortTimeout() const;

  // The only connection that writes. For one thread at a time.
  Connection& writer() { return *writer_; }

  // Runs Connection::Purge on the writer, and reports what blocked it.
  absl::StatusOr<PurgeResult> Purge();

  // Runs `read` on one committed state of the store. Thread-safe. It delays the acknowledgement of
  // deletions, so it must not wait for a client.
  absl::Status Read(const std::function<void(Connection&)>& read);

 private:
  std::filesystem::path directory_;
  std::string database_;
  const RecordCodec* codec_ = nullptr;
  std::unique_ptr<DirectoryLock> lock_;
  std::unique_ptr<Connection> writer_;
  std::atomic<int64_t> started_read_count_ = 0;
  std::atomic<int64_t> finished_read_count_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_STORE_H_

// Opens connections to either database, with the schema up to date.

#ifndef FACESPACE_SERVER_STORE_SCHEMA_H_
#define FACESPACE_SERVER_STORE_SCHEMA_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/archive/record_codec.h"
#include "server/store/connection.h"
#include "server/store/migrations.h"

namespace facespace {

// The key of a weights row is this plus the face id, so each model's rows are contiguous.
inline int64_t GetWeightsKeyBase(int64_t model) { return model << 40; }

// What both members refer to must outlive the connections.
struct FormatOptions {
  const RecordCodec* codec = &GetPlainCodec();
  std::span<const Migration> migrations = GetMigrations();
};

// Creates a SQLite file with empty tables, readable only by its owner. `path` must not exist.
absl::StatusOr<std::unique_ptr<Connection>> CreateSqlite(const std::filesystem::path& path,
                                                         const FormatOptions& format = {});

// Opens an existing SQLite store and migrates it. Fails with FORMAT_TOO_NEW, or with STORAGE_FAILED
// for a file that is truncated, corrupt or another program's.
absl::StatusOr<std::unique_ptr<Connection>> OpenSqlite(const std::filesystem::path& path,
                                                       const FormatOptions& format = {});

// Opens a PostgreSQL store and migrates it, creating the tables if there are none.
absl::StatusOr<std::unique_ptr<Connection>> OpenPostgres(const std::string& url,
                                                         const FormatOptions& format = {});

// Further connections to a store that is already open. Errors are reported on first use.
std::unique_ptr<Connection> ConnectSqlite(const std::filesystem::path& path,
                                          const RecordCodec& codec);
std::unique_ptr<Connection> ConnectPostgres(const std::string& url, const RecordCodec& codec,
                                            bool use_poll_timeout = false);

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_SCHEMA_H_

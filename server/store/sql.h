// One connection to either database, with cached statements and a sticky error.

#ifndef FACESPACE_SERVER_STORE_SQL_H_
#define FACESPACE_SERVER_STORE_SQL_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace facespace {

// Not thread-safe. After an error, statements do nothing until TakeStatus, so a sequence of
// statements needs only one check.
class Sql {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Parameter = std::variant<int64_t, std::string_view, Blob>;

  // Valid during the callback that receives it. NULL reads as 0 and as no bytes.
  class Row {
   public:
    virtual int64_t Integer(int column) const = 0;
    virtual std::string_view Bytes(int column) const = 0;

   protected:
    ~Row() = default;
  };
  using RowVisitor = absl::FunctionRef<void(const Row&)>;

  Sql() = default;
  Sql(const Sql&) = delete;
  Sql& operator=(const Sql&) = delete;
  virtual ~Sql() = default;

  // Calls `visit` with each row. `sql` is a literal: its address is the cache's key. Its
  // parameters $1, $2 and so on are integers, text or Blobs.
  template <typename... Parameters>
  void Query(const char* sql, RowVisitor visit, const Parameters&... parameters) {
    const std::array<Parameter, sizeof...(Parameters)> list{Parameter(parameters)...};
    if (status_.ok()) Execute(sql, list, &visit);
  }

  // The statement may be pipelined, so its error may surface only at the next Query or Commit.
  template <typename... Parameters>
  void Run(const char* sql, const Parameters&... parameters) {
    const std::array<Parameter, sizeof...(Parameters)> list{Parameter(parameters)...};
    if (status_.ok()) Execute(sql, list, nullptr);
  }

  // The first column of the last row, or 0.
  template <typename... Parameters>
  int64_t QueryInteger(const char* sql, const Parameters&... parameters) {
    int64_t number = 0;
    Query(sql, [&](const Row& row) { number = row.Integer(0); }, parameters...);
    return number;
  }

  // Whether other servers write to the database too.
  virtual bool shared() const = 0;

  // Begins a transaction that does not see concurrent writes. With `writes`, it also excludes other
  // writers.
  virtual void Begin(bool writes) = 0;

  // Ends the open transaction, if any, even after an error.
  virtual void RollBack() = 0;

  // Removes deleted rows from the files, as far as the database allows. Returns false if a reader
  // blocks it, or on an error.
  virtual bool Purge() = 0;

  // Returns once the transaction is durable or has failed.
  virtual void Commit() {
    Query("COMMIT", [](const Row&) {});
  }

  // Runs a migration's script, which takes no parameters. `script` must be a literal.
  virtual void RunScript(const char* script) = 0;

  // The number of the last migration that was applied, or 0. Both are transactional.
  virtual int64_t ReadFormatVersion() = 0;
  virtual void WriteFormatVersion(int64_t version) = 0;

  // Fails if the database's files were removed or replaced while it was open. Thread-safe.
  virtual absl::Status CheckFiles() const { return absl::OkStatus(); }

  // Sets the sticky error to `status`, unless one is set. That stops a running Query.
  void Fail(const absl::Status& status) { status_.Update(status); }
  const absl::Status& status() const { return status_; }
  absl::Status TakeStatus() { return std::exchange(status_, absl::OkStatus()); }

 private:
  virtual void Execute(const char* sql, std::span<const Parameter> parameters,
                       const RowVisitor* visit) = 0;

  absl::Status status_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_SQL_H_

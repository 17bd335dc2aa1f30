// Sql on PostgreSQL. Statements are pipelined, so only Query waits for a round trip.

#ifndef FACESPACE_SERVER_STORE_POSTGRES_H_
#define FACESPACE_SERVER_STORE_POSTGRES_H_

#include <chrono>
#include <memory>
#include <string>
#include <unordered_map>

#include "server/store/sql.h"

struct pg_conn;
struct pg_result;

namespace facespace {

// Connects on first use. Any database error closes the connection, and the next transaction
// reconnects. A lost connection is SERVER_UNAVAILABLE, and during a commit leaves the outcome
// unknown.
class Postgres final : public Sql {
 public:
  // The connection counts as lost once a statement has waited for `timeout`.
  Postgres(std::string url, std::chrono::seconds timeout);
  ~Postgres() override;

  bool shared() const override { return true; }
  void Begin(bool writes) override;
  void RollBack() override;
  void RunScript(const char* script) override { Run(script); }
  int64_t ReadFormatVersion() override;
  void WriteFormatVersion(int64_t version) override {
    Run("UPDATE format SET version = $1", version);
  }
  // Only VACUUM frees a deleted row.
  bool Purge() override { return true; }

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  void Execute(const char* sql, std::span<const Parameter> parameters,
               const RowVisitor* visit) override;
  bool Connect();
  bool Send(const char* sql, std::span<const Parameter> parameters);
  // Waits for all pending statements. Returns the last result, or null after an error.
  Result Drain();
  bool AwaitResult();
  // These close the connection, set the error and return false.
  bool FailUnavailable(std::string_view cause);
  bool FailWithResult(const pg_result& result);
  void Close();

  const std::string url_;
  const std::chrono::seconds timeout_;
  pg_conn* connection_ = nullptr;
  std::unordered_map<const char*, std::string> prepared_;  // Statement names, by SQL literal.
  int pending_count_ = 0;
  bool in_transaction_ = false;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_POSTGRES_H_

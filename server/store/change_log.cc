// Connection's change log and advisory locks, which only a shared store has.

#include <cstring>
#include <random>

#include "server/store/connection.h"

namespace facespace {
namespace {

// A replica that is more revisions behind reloads the whole store.
constexpr int64_t kMaxLoggedRevisions = 100'000;

}  // namespace

LogPosition Connection::AppendToLog(int64_t revision, std::span<const LoggedChange> changes) {
  if (!shared()) return {};
  thread_local std::random_device random;
  const LogPosition position{revision, std::uniform_int_distribution<int64_t>(1)(random)};
  sql_->Run("INSERT INTO changes VALUES ($1, $2, $3)", revision, position.nonce,
            Sql::Blob{{reinterpret_cast<const char*>(changes.data()), changes.size_bytes()}});
  sql_->Run("DELETE FROM changes WHERE revision = $1", revision - kMaxLoggedRevisions);
  return position;
}

LogPosition Connection::ReadLogEnd() {
  LogPosition end;
  if (!shared()) return end;
  sql_->Query("SELECT revision, nonce FROM changes ORDER BY revision DESC LIMIT 1",
              [&](const Sql::Row& row) { end = {row.Integer(0), row.Integer(1)}; });
  return end;
}

LogPosition Connection::ReadLogEndAsWriter() {
  LogPosition end;
  if (!shared()) return end;
  sql_->Query(
      "SELECT revision, nonce, (SELECT max(id) FROM audit) FROM changes ORDER BY revision DESC "
      "LIMIT 1",
      [&](const Sql::Row& row) {
        end = {row.Integer(0), row.Integer(1)};
        next_audit_id_ = row.Integer(2) + 1;
      });
  return end;
}

absl::StatusOr<LogPosition> Connection::PollLogEnd() {
  const LogPosition end = ReadLogEnd();
  if (!status().ok()) return sql_->TakeStatus();
  return end;
}

std::optional<LogPosition> Connection::ReadLog(LogPosition after,
                                               std::vector<LoggedChange>& changes) {
  bool continues = false;
  LogPosition end;
  const auto read = [&](const Sql::Row& row) {
    end = {row.Integer(0), row.Integer(1)};
    const std::string_view ids = row.Bytes(2);
    if (end == after) continues = true;
    if (end == after || ids.size() < sizeof(LoggedChange)) return;
    const size_t count = ids.size() / sizeof(LoggedChange);
    changes.resize(changes.size() + count);
    std::memcpy(&changes[changes.size() - count], ids.data(), count * sizeof(LoggedChange));
  };
  sql_->Query(
      "SELECT revision, nonce, CASE WHEN revision > $1 THEN ids END FROM changes "
      "WHERE revision >= $1 ORDER BY revision",
      read, after.revision);
  return continues ? std::optional(end) : std::nullopt;
}

bool Connection::ClaimStaging() {
  return !shared() ||
         sql_->QueryInteger("SELECT pg_try_advisory_lock(x'46435350'::int, 2)::int::bigint") != 0;
}

void Connection::ReleaseStaging() {
  if (shared()) sql_->Run("SELECT pg_advisory_unlock_all()");
}

void Connection::DeleteEverything() {
  // TRUNCATE is not MVCC-safe: open read transactions would see empty tables.
  sql_->Run(R"(DO $$ BEGIN
    DELETE FROM head; DELETE FROM models; DELETE FROM galleries; DELETE FROM keys;
    DELETE FROM subjects; DELETE FROM faces; DELETE FROM crops; DELETE FROM weights;
    DELETE FROM origins; DELETE FROM audit; DELETE FROM receipts; DELETE FROM changes;
  END $$)");
}

}  // namespace facespace

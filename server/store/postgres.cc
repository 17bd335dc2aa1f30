#include "server/store/postgres.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "proto/errors.h"

namespace facespace {
namespace {

constexpr Oid kByteaType = 17;
constexpr Oid kBigintType = 20;
constexpr int kBinary = 1;
constexpr size_t kMaxParameters = 8;
constexpr int kMaxPendingStatements = 4096;

// Every statement is an index lookup, which the planner settings enforce despite stale statistics.
// The timeouts release the write lock of a frozen or unreachable replica.
constexpr char kSessionSettings[] = R"(
  SELECT set_config(name, value, false) FROM (VALUES
    ('search_path', 'facespace'), ('client_min_messages', 'error'),
    ('plan_cache_mode', 'force_generic_plan'), ('jit', 'off'), ('enable_seqscan', 'off'),
    ('enable_bitmapscan', 'off'), ('enable_hashjoin', 'off'), ('enable_mergejoin', 'off'),
    ('max_parallel_workers_per_gather', '0'),
    ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),
    ('idle_in_transaction_session_timeout', '30s'), ('tcp_user_timeout', '15s'),
    ('tcp_keepalives_idle', '5'), ('tcp_keepalives_interval', '5')) AS settings (name, value)
)";

class PostgresRow final : public Sql::Row {
 public:
  PostgresRow(const PGresult* result, int row) : result_(result), row_(row) {}

  int64_t Integer(int column) const override {
    uint64_t big_endian = 0;
    const std::string_view bytes = Bytes(column);
    if (bytes.size() == sizeof(big_endian)) std::memcpy(&big_endian, bytes.data(), bytes.size());
    return static_cast<int64_t>(be64toh(big_endian));
  }

  std::string_view Bytes(int column) const override {
    return {PQgetvalue(result_, row_, column),
            static_cast<size_t>(PQgetlength(result_, row_, column))};
  }

 private:
  const PGresult* result_;
  int row_;
};

// Parameters in libpq's binary format. Text is sent as bytea, which is independent of the database
// encoding.
struct WireParameters {
  explicit WireParameters(std::span<const Sql::Parameter> parameters) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      std::string_view bytes;
      types.at(i) = kByteaType;
      if (const auto* const number = std::get_if<int64_t>(&parameters[i])) {
        types[i] = kBigintType;
        numbers[i] = htobe64(*number);
        bytes = {reinterpret_cast<const char*>(&numbers[i]), sizeof(numbers[i])};
      } else if (const auto* const blob = std::get_if<Sql::Blob>(&parameters[i])) {
        bytes = blob->bytes;
      } else {
        bytes = std::get<std::string_view>(parameters[i]);
      }
      values[i] = bytes.empty() ? "" : bytes.data();
      lengths[i] = static_cast<int>(bytes.size());
      formats[i] = kBinary;
    }
  }

  std::array<Oid, kMaxParameters> types{};
  std::array<uint64_t, kMaxParameters> numbers{};
  std::array<const char*, kMaxParameters> values{};
  std::array<int, kMaxParameters> lengths{};
  std::array<int, kMaxParameters> formats{};
};

// An idle connection is readable only if the server has closed it.
bool IsClosedByPeer(PGconn* connection) {
  pollfd socket{PQsocket(connection), POLLIN, 0};
  return poll(&socket, 1, 0) > 0;
}

std::string_view GetEnvironmentValue(const char* name) {
  const char* const value = name != nullptr ? std::getenv(name) : nullptr;
  return value != nullptr ? value : "";
}

// The value of `keyword` in the parsed URL, or else in its environment variable.
std::string_view GetConnectionOption(const PQconninfoOption* options, std::string_view keyword) {
  for (; options->keyword != nullptr; ++options) {
    if (options->keyword != keyword) continue;
    return options->val != nullptr ? options->val : GetEnvironmentValue(options->envvar);
  }
  return "";
}

// The CA file for sslmode=verify-full where none is configured: the system's, which libpq 15 does
// not use. Otherwise empty. Under verify-ca, any publicly signed certificate would be accepted.
std::string GetDefaultRootCertificates(const PQconninfoOption* options) {
  std::error_code ignored;
  if (GetConnectionOption(options, "sslmode") != "verify-full" ||
      !GetConnectionOption(options, "sslrootcert").empty() ||
      !GetConnectionOption(options, "service").empty() ||
      std::filesystem::exists(Cat(GetEnvironmentValue("HOME"), "/.postgresql/root.crt"), ignored)) {
    return "";
  }
  const std::string_view file = GetEnvironmentValue("SSL_CERT_FILE");
  return std::string(file.empty() ? "/etc/ssl/certs/ca-certificates.crt" : file);
}

}  // namespace

Postgres::Postgres(std::string url, std::chrono::seconds timeout)
    : url_(std::move(url)), timeout_(timeout) {}

Postgres::~Postgres() { Close(); }

void Postgres::Close() {
  PQfinish(std::exchange(connection_, nullptr));
  prepared_.clear();
  pending_count_ = 0;
  in_transaction_ = false;
}

bool Postgres::FailUnavailable(std::string_view cause) {
  Fail(Error(v1::SERVER_UNAVAILABLE,
             "cannot reach the database: ", cause.substr(0, cause.find('\n'))));
  Close();
  return false;
}

// Reports only the primary message, because the detail fields may quote a row.
bool Postgres::FailWithResult(const PGresult& result) {
  const char* const code = PQresultErrorField(&result, PG_DIAG_SQLSTATE);
  if (code == nullptr) return FailUnavailable(PQerrorMessage(connection_));
  const std::string_view state = code;
  const std::string_view message = PQresultErrorField(&result, PG_DIAG_MESSAGE_PRIMARY);
  // SQLSTATE classes: connection exception, operator intervention and invalid transaction state.
  if (state.starts_with("08") || state.starts_with("57") || state.starts_with("25")) {
    return FailUnavailable(message);
  }
  Fail(state == "53100" ? Error(v1::DISK_FULL, "the disk that holds the database is full")
                        : Error(v1::STORAGE_FAILED, "the database failed: ", message));
  Close();
  return false;
}

bool Postgres::Connect() {
  // libpq's parse error would quote the password.
  PQconninfoOption* const parsed = PQconninfoParse(url_.c_str(), nullptr);
  if (parsed == nullptr) {
    Fail(Error(v1::INVALID_REQUEST,
               "--database must be a URL such as postgresql://USER:PASSWORD@HOST/NAME, with "
               "special characters percent-encoded"));
    return false;
  }
  const std::string root_certificates = GetDefaultRootCertificates(parsed);
  PQconninfoFree(parsed);
  // The URL is last, so it overrides the other options. A standby would return stale data.
  const char* const keys[] = {"fallback_application_name",
                              "connect_timeout",
                              "target_session_attrs",
                              "sslrootcert",
                              "dbname",
                              nullptr};
  const char* const values[] = {"facespace",  "3",    "read-write", root_certificates.c_str(),
                                url_.c_str(), nullptr};
  connection_ = PQconnectdbParams(keys, values, /*expand_dbname=*/1);
  if (PQstatus(connection_) != CONNECTION_OK || PQsetnonblocking(connection_, 1) != 0 ||
      PQenterPipelineMode(connection_) != 1) {
    return FailUnavailable(PQerrorMessage(connection_));
  }
  // By default libpq prints notices to standard error, which would corrupt the log.
  PQsetNoticeProcessor(connection_, [](void*, const char*) {}, nullptr);
  return Send(kSessionSettings, {}) && Drain() != nullptr;
}

bool Postgres::Send(const char* sql, std::span<const Parameter> parameters) {
  const WireParameters wire(parameters);
  const int count = static_cast<int>(parameters.size());
  std::string& name = prepared_[sql];
  if (name.empty()) {
    name = Cat("s", prepared_.size());
    if (PQsendPrepare(connection_, name.c_str(), sql, count, wire.types.data()) != 1) {
      return FailUnavailable(PQerrorMessage(connection_));
    }
  }
  ++pending_count_;
  return PQsendQueryPrepared(connection_, name.c_str(), count, wire.values.data(),
                             wire.lengths.data(), wire.formats.data(), kBinary) == 1 ||
         FailUnavailable(PQerrorMessage(connection_));
}

bool Postgres::AwaitResult() {
  while (PQisBusy(connection_) == 1) {
    const int flush_result = PQflush(connection_);
    if (flush_result < 0) return FailUnavailable(PQerrorMessage(connection_));
    if (PQisBusy(connection_) == 0) break;  // Flushing may read.
    pollfd socket{PQsocket(connection_), POLLIN, 0};
    if (flush_result > 0) socket.events |= POLLOUT;
    if (poll(&socket, 1, static_cast<int>(std::chrono::milliseconds(timeout_).count())) == 0) {
      return FailUnavailable(Cat("it gave no answer for ", timeout_.count(), " s"));
    }
    if (PQconsumeInput(connection_) != 1) return FailUnavailable(PQerrorMessage(connection_));
  }
  return PQstatus(connection_) == CONNECTION_OK || FailUnavailable(PQerrorMessage(connection_));
}

Postgres::Result Postgres::Drain() {
  Result last(nullptr, PQclear);
  bool succeeded = PQpipelineSync(connection_) == 1 || FailUnavailable(PQerrorMessage(connection_));
  while (succeeded && AwaitResult()) {
    Result result(PQgetResult(connection_), PQclear);
    if (!result) continue;  // Between two statements' results.
    const ExecStatusType kind = PQresultStatus(result.get());
    if (kind == PGRES_PIPELINE_SYNC) {
      pending_count_ = 0;
      in_transaction_ = PQtransactionStatus(connection_) != PQTRANS_IDLE;
      return last;
    }
    succeeded = kind == PGRES_COMMAND_OK || kind == PGRES_TUPLES_OK || FailWithResult(*result);
    last = std::move(result);
  }
  return {nullptr, PQclear};
}

void Postgres::Execute(const char* sql, std::span<const Parameter> parameters,
                       const RowVisitor* visit) {
  if (connection_ != nullptr && !in_transaction_ && pending_count_ == 0 &&
      IsClosedByPeer(connection_)) {
    Close();
  }
  if ((connection_ == nullptr && !Connect()) || !Send(sql, parameters)) return;
  if (visit == nullptr && pending_count_ < kMaxPendingStatements) return;
  const Result result = Drain();
  if (visit == nullptr || !result) return;
  for (int row = 0; row < PQntuples(result.get()) && status().ok(); ++row) {
    (*visit)(PostgresRow(result.get(), row));
  }
}

void Postgres::Begin(bool writes) {
  if (!writes) return Run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  // READ COMMITTED, because a snapshot taken before the lock would miss the last writer's commit.
  Run("BEGIN ISOLATION LEVEL READ COMMITTED");
  Run("SELECT pg_advisory_xact_lock(x'46435350'::int, 1)");
}

int64_t Postgres::ReadFormatVersion() {
  if (QueryInteger("SELECT count(*) FROM pg_tables WHERE schemaname = 'facespace'") == 0) return 0;
  return QueryInteger("SELECT version FROM format");
}

void Postgres::RollBack() {
  if ((in_transaction_ || pending_count_ > 0) && Send("ROLLBACK", {})) Drain();
}

}  // namespace facespace

// Debian's PostgreSQL on a temporary cluster, reached through a Unix socket.

#ifndef FACESPACE_TESTS_SERVICE_TEST_POSTGRES_H_
#define FACESPACE_TESTS_SERVICE_TEST_POSTGRES_H_

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/process.h"

namespace facespace {

// Each function throws with PostgreSQL's message if it fails.
class TestPostgres {
 public:
  // Starts the cluster. Killing a process loses no unsynced data, so only benchmarks need fsync.
  explicit TestPostgres(bool uses_fsync = false);
  ~TestPostgres();

  // A cluster for the whole test program. Callers must not stop it.
  static TestPostgres& Shared();

  void Start();
  // SIGINT shuts it down. SIGQUIT is a crash, from which the next start recovers.
  void Stop(int signal = SIGINT);

  // Returns the URL of a new, empty database.
  std::string CreateDatabase();

  // Returns psql's output for `sql`, without headers.
  static std::string Ask(const std::string& url, const std::string& sql);

  std::filesystem::path cluster() const { return directory_ / "cluster"; }

 private:
  std::string MakeUrl(const std::string& database) const;

  TempDir directory_;
  bool uses_fsync_;
  int database_count_ = 0;
  std::optional<Process> process_;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_SERVICE_TEST_POSTGRES_H_

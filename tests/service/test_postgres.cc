#include "tests/service/test_postgres.h"

#include <pwd.h>
#include <unistd.h>

#include <stdexcept>
#include <thread>

#include "proto/text.h"

namespace facespace {
namespace {

// PostgreSQL's programs refuse to run as root. The program gets SIGQUIT if the test dies.
std::vector<std::string> MakePostgresCommand(const std::string& program,
                                             const std::vector<std::string>& arguments) {
  std::vector<std::string> command = {"/usr/bin/env", "--chdir=/", "setpriv", "--pdeathsig=QUIT"};
  if (geteuid() == 0) {
    command.insert(command.end(), {"--reuid=postgres", "--regid=postgres", "--clear-groups"});
  }
  command.push_back(FACESPACE_POSTGRES_BIN "/" + program);
  command.append_range(arguments);
  return command;
}

std::string RunAndGetOutput(const std::vector<std::string>& command) {
  const ProcessResult result = RunProgram(command);
  if (result.exit_code != 0) throw std::runtime_error(result.err);
  return result.out;
}

}  // namespace

TestPostgres::TestPostgres(bool uses_fsync) : uses_fsync_(uses_fsync) {
  if (geteuid() == 0) {
    const passwd* const user = getpwnam("postgres");
    if (user == nullptr || chown(directory_.path().c_str(), user->pw_uid, user->pw_gid) != 0) {
      throw std::runtime_error("the package postgresql is not installed");
    }
  }
  RunAndGetOutput(MakePostgresCommand("initdb", {"--no-sync", "--auth=trust", "--username=postgres",
                                                 "--locale=C", "--encoding=UTF8", cluster()}));
  Start();
}

TestPostgres::~TestPostgres() { Stop(SIGQUIT); }

TestPostgres& TestPostgres::Shared() {
  static TestPostgres shared;
  return shared;
}

void TestPostgres::Start() {
  process_.emplace(
      MakePostgresCommand("postgres", {"-D", cluster(), "-k", directory_.path(), "-h", "",
                                       uses_fsync_ ? "--fsync=on" : "--fsync=off"}));
  while (process_->err().find("ready to accept connections") == std::string::npos) {
    if (!process_->Running()) throw std::runtime_error(process_->err());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void TestPostgres::Stop(int signal) {
  process_->Signal(signal);
  process_->Wait();
}

std::string TestPostgres::MakeUrl(const std::string& database) const {
  return Cat("postgresql://postgres@/", database, "?host=", directory_.path().string());
}

std::string TestPostgres::CreateDatabase() {
  const std::string name = Cat("store", ++database_count_);
  Ask(MakeUrl("postgres"), "CREATE DATABASE " + name);
  return MakeUrl(name);
}

std::string TestPostgres::Ask(const std::string& url, const std::string& sql) {
  return RunAndGetOutput(MakePostgresCommand("psql", {"-XAtc", sql, url}));
}

}  // namespace facespace

#include "tests/service/test_server.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "core/base/local_server.h"
#include "tests/service/test_postgres.h"
#include "tests/support/status.h"

namespace facespace {

TestServer::TestServer(const std::string& model, std::vector<std::string> flags,
                       std::vector<std::string> launcher)
    : flags_(std::move(flags)), launcher_(std::move(launcher)) {
  if (!model.empty()) flags_.insert(flags_.end(), {"--model", Save("first.model", model)});
  const char* const store = std::getenv("FACESPACE_TEST_STORE");
  if (store != nullptr && store == std::string_view("postgres") &&
      !std::ranges::contains(flags_, "--database")) {
    flags_.insert(flags_.end(), {"--database", TestPostgres::Shared().CreateDatabase()});
  }
  Start();
}

void TestServer::ReusePorts() {
  listen_ = address_;
  http_listen_ = http_address();
}

std::vector<std::string> TestServer::Command() const {
  std::vector<std::string> command = {"facespace-server", "--data",    data(), "--listen", listen_,
                                      "--http-listen",    http_listen_};
  command.append_range(flags_);
  return command;
}

std::map<std::string, std::string> TestServer::GetEnvironment() const {
  return {{"XDG_STATE_HOME", directory_ / "state"},
          {"XDG_DATA_HOME", directory_ / "share"},
          {"XDG_DATA_DIRS", directory_ / "share"}};
}

void TestServer::Start() {
  std::vector<std::string> command = Command();
  command[0] = GetProgramPath(command[0]);
  command.insert_range(command.begin(), launcher_);
  process_.emplace(command, GetEnvironment());
  while ((address_ = GetPrintedValue("gRPC")).empty()) {
    if (!process_->Running()) throw std::runtime_error(process_->err());
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  admin_key_ = ValueOrThrow(ReadKeyFile(GetAdminKeyPath(data())));
  client_.emplace(options());
}

ProcessResult TestServer::Stop(int signal) {
  process_->Signal(signal);
  return process_->Wait();
}

ClientOptions TestServer::OptionsWithNewKey(v1::Role role,
                                            const std::vector<std::string>& galleries) const {
  v1::CreateKeyRequest request;
  request.set_name("test");
  request.set_role(role);
  for (const std::string& gallery : galleries) request.add_galleries(gallery);
  return {.server = address_, .api_key = ValueOrThrow(client().CreateKey(request)).key()};
}

ProcessResult TestServer::Cli(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {"facespace", "--server", address_});
  return RunProgram(arguments, GetEnvironment());
}

std::string TestServer::Save(const std::string& name, const std::string& bytes) const {
  std::filesystem::create_directories((directory_ / name).parent_path());
  std::ofstream(directory_ / name, std::ios::binary) << bytes;
  return directory_ / name;
}

std::string TestServer::GetPrintedValue(const std::string& name) const {
  std::istringstream words(process_->out());
  std::string word;
  while (words >> word && word != name) continue;
  return words >> word ? word : "";
}

void EnrollPeople(const Client& client, int person_count, int sample_count,
                  const std::string& gallery) {
  v1::EnrollBatch batch;
  batch.set_all_or_nothing(true);
  for (int person = 1; person <= person_count; ++person) {
    for (int sample = 1; sample <= sample_count; ++sample) {
      *batch.add_items() =
          MakeEnrollRequest(Cat("person ", person), RenderFacePng(person, sample), gallery);
    }
  }
  ValueOrThrow(client.EnrollBatch(batch));
}

}  // namespace facespace

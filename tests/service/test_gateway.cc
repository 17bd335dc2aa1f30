#include "tests/service/test_gateway.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <thread>

#include "absl/strings/str_replace.h"
#include "core/base/file.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr size_t kMaxGatewayFileBytes = 1 << 20;

std::string FindFreeLoopbackAddress() {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(address);
  const bool found = bind(probe, reinterpret_cast<sockaddr*>(&address), size) == 0 &&
                     getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size) == 0;
  close(probe);
  if (!found) throw std::runtime_error("no port is free");
  return Cat("127.0.0.1:", ntohs(address.sin_port));
}

}  // namespace

TestGateway::TestGateway(TestServer& a, TestServer& b)
    : options_(a.OptionsWithNewKey(v1::ROLE_ADMIN)) {
  const ProcessResult secrets =
      RunProgram({FACESPACE_DEPLOY "/make-secrets.sh", "localhost", directory_ / "secrets"});
  if (secrets.exit_code != 0) throw std::runtime_error(secrets.err);
  options_.server = FindFreeLoopbackAddress();
  options_.ca_pem = ValueOrThrow(ReadFile(certificate(), kMaxGatewayFileBytes));
  options_.attempts = 1;

  a.ReusePorts();
  b.ReusePorts();
  const std::string configuration = absl::StrReplaceAll(
      ValueOrThrow(ReadFile(FACESPACE_DEPLOY "/gateway/nginx.conf", kMaxGatewayFileBytes)),
      {{"replica-a:50051", a.options().server},
       {"replica-b:50051", b.options().server},
       {"replica-a:8080", a.http_address()},
       {"replica-b:8080", b.http_address()},
       {"listen 8443", "listen " + options_.server},
       {"/run/secrets", (directory_ / "secrets").string()},
       {"/tmp/", (directory_ / "scratch/").string()}});
  ValueOrThrow(WriteFileAtomically(directory_ / "nginx.conf", configuration));
  std::filesystem::create_directory(directory_ / "scratch");
  process_.emplace(std::vector<std::string>{"/usr/bin/setpriv", "--pdeathsig=TERM",
                                            "/usr/sbin/nginx", "-c", directory_ / "nginx.conf",
                                            "-g", "daemon off;"});
  while (!std::filesystem::exists(directory_ / "scratch/nginx.pid")) {
    if (!process_->Running()) throw std::runtime_error(process_->err());
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  // Makes any call fail for which nginx needs a temporary file.
  std::filesystem::remove_all(directory_ / "scratch");
}

TestGateway::~TestGateway() {
  process_->Signal(SIGTERM);  // SIGKILL would orphan the workers.
  process_->Wait();
}

}  // namespace facespace

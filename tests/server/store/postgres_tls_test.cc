// sslmode=verify-full, against a PostgreSQL on loopback with a self-signed certificate.

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "tests/server/store/fixtures.h"

namespace facespace {
namespace {

int FindFreePort() {
  const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(address);
  EXPECT_EQ(bind(descriptor, reinterpret_cast<sockaddr*>(&address), size), 0);
  EXPECT_EQ(getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size), 0);
  close(descriptor);
  return ntohs(address.sin_port);
}

// PostgreSQL refuses to run as root, and its key must belong to its user.
std::vector<std::string> AsPostgresUser(const std::filesystem::path& directory,
                                        const std::vector<std::string>& command) {
  std::vector<std::string> prefixed = {"/usr/bin/env", "--chdir=" + directory.string(), "setpriv",
                                       "--pdeathsig=QUIT"};
  if (geteuid() == 0)
    prefixed.insert(prefixed.end(), {"--reuid=postgres", "--regid=postgres", "--clear-groups"});
  prefixed.append_range(command);
  return prefixed;
}

TEST(PostgresTls, VerifyFullTrustsTheSystemCertificatesByDefault) {
  TestPostgres postgres;
  postgres.Stop();
  const std::filesystem::path cluster = postgres.cluster();
  ASSERT_EQ(RunProgram(AsPostgresUser(cluster, {"openssl", "req", "-x509", "-nodes", "-newkey",
                                                "rsa:2048", "-subj", "/CN=localhost", "-keyout",
                                                "server.key", "-out", "server.crt"}))
                .exit_code,
            0);
  const std::string last_command = ReadWholeFile(cluster / "postmaster.opts");
  const std::string port = Cat(FindFreePort());
  Process server(
      AsPostgresUser(cluster, {last_command.substr(0, last_command.find(' ')), "-D", cluster, "-k",
                               "", "-h", "127.0.0.1", "-p", port, "--ssl=on"}));
  while (!server.err().contains("ready to accept connections")) {
    ASSERT_TRUE(server.Running()) << server.err();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

  const TempDir home;
  const auto restore = [&](const std::string& host, const std::string& options,
                           const std::string& system_certificates) {
    const std::string url =
        Cat("postgresql://postgres@", host, ":", port, "/postgres?hostaddr=127.0.0.1&", options);
    return RunProgram({"facespace-server", "restore", GetFormat1Sample("backup"), "--overwrite",
                       "--database", url},
                      {{"HOME", home.path()}, {"SSL_CERT_FILE", system_certificates}})
        .err;
  };
  const std::string certificate = cluster / "server.crt";
  EXPECT_EQ(restore("localhost", "sslmode=verify-full", certificate), "");
  EXPECT_EQ(restore("localhost", "sslmode=verify-full&sslrootcert=" + certificate, ""), "");
  EXPECT_THAT(restore("localhost", "sslmode=verify-full", ""),
              testing::HasSubstr("certificate verify failed"));
  EXPECT_THAT(restore("127.0.0.1", "sslmode=verify-full", certificate),
              testing::HasSubstr("does not match host name"));
  EXPECT_THAT(restore("localhost", "sslmode=verify-ca", certificate),
              testing::HasSubstr("root certificate file"));
  server.Signal(SIGQUIT);
  server.Wait();
}

}  // namespace
}  // namespace facespace

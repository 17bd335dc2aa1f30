#include "client/flags/connection.h"

#include "core/base/file.h"
#include "core/base/local_server.h"
#include "proto/address.h"
#include "proto/errors.h"

namespace facespace {
namespace {

absl::StatusOr<std::string> ReadPem(const std::filesystem::path& path) {
  constexpr size_t kMaxPemBytes = size_t{4} << 20;
  if (path.empty()) return "";
  FS_ASSIGN_OR_RETURN(std::string pem, ReadFile(path, kMaxPemBytes));
  if (pem.contains("-----BEGIN ")) return pem;
  return Error(v1::INVALID_REQUEST, path.string(), " is not a PEM file");
}

absl::StatusOr<std::string> FindKey(const ConnectionFlags& flags, const HostPort& server) {
  if (!flags.key_file.empty()) return ReadKeyFile(flags.key_file);
  FS_ASSIGN_OR_RETURN(std::string key, ReadKeyFromEnvironment("FACESPACE_API_KEY"));
  if (!key.empty() || !IsLoopback(server.host)) return key;
  std::error_code ignored;
  if (std::filesystem::exists(GetAdminKeyLinkPath(server.port), ignored)) {
    return ReadKeyFile(GetAdminKeyLinkPath(server.port));
  }
  FS_ASSIGN_OR_RETURN(key, ReadKeyFromEnvironment("FACESPACE_ADMIN_KEY"));
  if (!key.empty()) return key;
  const char* const data = std::getenv("FACESPACE_DATA");
  const auto saved = GetAdminKeyPath(data != nullptr ? data : GetDefaultDataDirectory());
  return std::filesystem::exists(saved, ignored) ? ReadKeyFile(saved) : "";
}

}  // namespace

absl::StatusOr<ClientOptions> ReadClientOptions(const ConnectionFlags& flags) {
  const std::optional<HostPort> server = SplitHostPort(flags.server);
  if (!server || flags.server.contains('/')) {
    return Error(v1::INVALID_REQUEST, "--server must be HOST:PORT, such as ",
                 ClientOptions().server, ", and not \"", flags.server, "\"");
  }
  ClientOptions options{.server = flags.server};
  options.deadline = std::chrono::milliseconds(static_cast<int64_t>(flags.timeout_seconds * 1000));
  if (flags.tls) options.security = Security::kTls;
  if (flags.plaintext) options.security = Security::kPlaintext;
  FS_ASSIGN_OR_RETURN(options.api_key, FindKey(flags, *server));
  FS_ASSIGN_OR_RETURN(options.ca_pem, ReadPem(flags.ca));
  FS_ASSIGN_OR_RETURN(options.certificate_pem, ReadPem(flags.certificate));
  FS_ASSIGN_OR_RETURN(options.private_key_pem, ReadPem(flags.private_key));
  return options;
}

}  // namespace facespace

#include "core/base/local_server.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "core/base/file.h"
#include "proto/errors.h"

namespace facespace {
namespace {

std::string GetEnvironmentVariable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

std::filesystem::path GetXdgDirectory(const char* variable, const char* home_relative_default) {
  const std::filesystem::path configured = GetEnvironmentVariable(variable);
  return (configured.is_absolute()
              ? configured
              : std::filesystem::path(GetEnvironmentVariable("HOME")) / home_relative_default) /
         "facespace";
}

absl::StatusOr<std::string> ParseKey(std::string key, std::string_view source) {
  absl::StripAsciiWhitespace(&key);
  if (key.empty() || !std::ranges::all_of(key, absl::ascii_isprint)) {
    return Error(v1::KEY_INVALID, source, " does not hold a key, which is one line of ASCII text");
  }
  return key;
}

}  // namespace

std::filesystem::path GetDefaultDataDirectory() {
  return GetXdgDirectory("XDG_DATA_HOME", ".local/share");
}

std::filesystem::path GetAdminKeyPath(const std::filesystem::path& data_directory) {
  return data_directory / "admin.key";
}

std::filesystem::path GetAdminKeyLinkPath(int port) {
  return GetXdgDirectory("XDG_STATE_HOME", ".local/state") / Cat("port-", port, ".key");
}

absl::StatusOr<std::string> ReadKeyFile(const std::filesystem::path& path) {
  constexpr size_t kMaxKeyFileBytes = 4096;
  FS_ASSIGN_OR_RETURN(std::string key, ReadFile(path, kMaxKeyFileBytes));
  return ParseKey(std::move(key), path.string());
}

absl::StatusOr<std::string> ReadKeyFromEnvironment(const std::string& name) {
  if (!GetEnvironmentVariable(name).empty()) return ParseKey(GetEnvironmentVariable(name), name);
  const std::string file = GetEnvironmentVariable(name + "_FILE");
  return file.empty() ? "" : ReadKeyFile(file);
}

}  // namespace facespace

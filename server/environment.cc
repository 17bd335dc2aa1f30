#include "server/environment.h"

#include <unistd.h>

#include <algorithm>
#include <string_view>

namespace facespace {
namespace {

constexpr std::string_view kVariablePrefix = "FACESPACE_";

// Without kVariablePrefix. One shell often runs the server and its clients.
constexpr std::string_view kKnownVariables[] = {"ADMIN_KEY",
                                                "ADMIN_KEY_FILE",
                                                "DATABASE_FILE",
                                                "CONFIG",
                                                "MQTT_FILE",
                                                "API_KEY",
                                                "API_KEY_FILE",
                                                "SERVER",
                                                "GALLERY",
                                                "PLAINTEXT",
                                                "TLS_CA",
                                                "CAMERA_PASSWORD",
                                                "CAMERA_PASSWORD_FILE",
                                                "REQUIRE_DATA"};

}  // namespace

std::vector<std::string> FindUnknownVariables(std::span<const std::string> flag_variables) {
  std::vector<std::string> unknown;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    if (!name.starts_with(kVariablePrefix) || std::ranges::contains(flag_variables, name)) continue;
    const std::string_view suffix = name.substr(kVariablePrefix.size());
    if (!suffix.starts_with("TEST_") && !std::ranges::contains(kKnownVariables, suffix)) {
      unknown.emplace_back(name);
    }
  }
  return unknown;
}

}  // namespace facespace

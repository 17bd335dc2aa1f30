// The URLs of receivers. They may hold a password, so no error message quotes one.

#ifndef FACESPACE_SERVER_NOTIFY_URL_H_
#define FACESPACE_SERVER_NOTIFY_URL_H_

#include <string>

#include "absl/status/statusor.h"

namespace facespace::notify {

// Fails with INVALID_REQUEST unless `url` is an absolute http or https URL.
absl::Status ValidateWebhookUrl(const std::string& url);

// `url` must have passed ValidateWebhookUrl.
std::string RemoveUrlPassword(const std::string& url);

struct MqttAddress {
  std::string host;
  int port = 0;
  bool uses_tls = false;
  std::string user;  // Empty for none.
  std::string password;
  std::string topic_prefix;
  std::string discovery_prefix;
};

// Parses mqtt[s]://[USER[:PASSWORD]@]HOST[:PORT][/PREFIX][?discovery=PREFIX]. Fails with
// INVALID_REQUEST.
absl::StatusOr<MqttAddress> ParseMqttUrl(const std::string& url);

}  // namespace facespace::notify

#endif  // FACESPACE_SERVER_NOTIFY_URL_H_

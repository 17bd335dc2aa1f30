// Posts messages that are signed as the Standard Webhooks specification describes.

#ifndef FACESPACE_SERVER_NOTIFY_WEBHOOK_CLIENT_H_
#define FACESPACE_SERVER_NOTIFY_WEBHOOK_CLIENT_H_

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace facespace::notify {

absl::StatusOr<std::string> GenerateSigningKey();

// The form of `signing_key` that a receiver's library takes: "whsec_" and its base64.
std::string FormatWebhookSecret(std::string_view signing_key);

// The value of the webhook-signature header.
std::string ComputeWebhookSignature(std::string_view signing_key, std::string_view message_id,
                                    int64_t timestamp, std::string_view body);

// Keeps its connection open between messages. For one thread.
class WebhookClient {
 public:
  WebhookClient(const std::string& url, std::string signing_key);

  // Succeeds on a 2xx status. The error's message has no part of the URL and of the response's
  // body.
  absl::Status Post(std::string_view message_id, const std::string& json,
                    const std::stop_token& stop);

 private:
  std::string signing_key_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace facespace::notify

#endif  // FACESPACE_SERVER_NOTIFY_WEBHOOK_CLIENT_H_

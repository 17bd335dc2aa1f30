// One session with an MQTT broker.

#ifndef FACESPACE_SERVER_NOTIFY_MQTT_CONNECTION_H_
#define FACESPACE_SERVER_NOTIFY_MQTT_CONNECTION_H_

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "server/notify/url.h"

struct mosquitto;

namespace facespace::notify {

// It never reconnects, because the library would then resend messages that have since been erased.
// After any error, discard it. For one thread.
class MqttConnection {
 public:
  // `stop` ends every wait with an error.
  explicit MqttConnection(std::stop_token stop);
  // Closes the socket without a DISCONNECT, so that the broker publishes the will.
  ~MqttConnection();

  // The will is a retained `will_payload` on `will_topic`.
  absl::Status Connect(const MqttAddress& address, const std::string& will_topic,
                       const std::string& will_payload);

  // Queues a message with QoS 1.
  absl::Status Publish(const std::string& topic, const std::string& payload, bool is_retained);

  // Returns once the broker has acknowledged every message. It also keeps the session alive, so
  // call it every few seconds.
  absl::Status Flush();

 private:
  absl::Status RunUntil(absl::FunctionRef<bool()> is_done);

  std::stop_token stop_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  std::optional<int> connect_code_;
  int pending_count_ = 0;
};

}  // namespace facespace::notify

#endif  // FACESPACE_SERVER_NOTIFY_MQTT_CONNECTION_H_

#include "server/notify/mqtt_connection.h"

#include <mosquitto.h>

#include <chrono>
#include <utility>

#include "proto/errors.h"

namespace facespace::notify {
namespace {

constexpr int kQos = 1;
constexpr int kKeepAliveSeconds = 15;
constexpr int kLoopTimeoutMs = 100;
// For the broker to accept the connection, or to acknowledge one more message.
constexpr std::chrono::seconds kBrokerTimeout(10);

absl::Status ConvertMosquittoCode(int code) {
  if (code == MOSQ_ERR_SUCCESS) return absl::OkStatus();
  return Error(v1::SERVER_UNAVAILABLE, mosquitto_strerror(code));
}

}  // namespace

MqttConnection::MqttConnection(std::stop_token stop)
    : stop_(std::move(stop)), client_(nullptr, mosquitto_destroy) {}

MqttConnection::~MqttConnection() = default;

absl::Status MqttConnection::Connect(const MqttAddress& address, const std::string& will_topic,
                                     const std::string& will_payload) {
  [[maybe_unused]] static const int kInitialized = mosquitto_lib_init();
  // With a fixed id the broker ends an earlier session now, so its will cannot follow this one.
  client_.reset(
      mosquitto_new((address.topic_prefix + "-server").c_str(), /*clean_session=*/true, this));
  mosquitto* const client = client_.get();
  if (client == nullptr) return ConvertMosquittoCode(MOSQ_ERR_NOMEM);
  mosquitto_connect_callback_set(client, [](mosquitto* /*client*/, void* self, int code) {
    static_cast<MqttConnection*>(self)->connect_code_ = code;
  });
  mosquitto_publish_callback_set(client, [](mosquitto* /*client*/, void* self, int /*id*/) {
    --static_cast<MqttConnection*>(self)->pending_count_;
  });
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
  if (address.uses_tls) {
    FS_RETURN_IF_ERROR(
        ConvertMosquittoCode(mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1)));
  }
  if (!address.user.empty()) {
    FS_RETURN_IF_ERROR(ConvertMosquittoCode(
        mosquitto_username_pw_set(client, address.user.c_str(),
                                  address.password.empty() ? nullptr : address.password.c_str())));
  }
  FS_RETURN_IF_ERROR(ConvertMosquittoCode(
      mosquitto_will_set(client, will_topic.c_str(), static_cast<int>(will_payload.size()),
                         will_payload.data(), kQos, /*retain=*/true)));
  FS_RETURN_IF_ERROR(ConvertMosquittoCode(
      mosquitto_connect_async(client, address.host.c_str(), address.port, kKeepAliveSeconds)));
  absl::Status status = RunUntil([this] { return connect_code_.has_value(); });
  if (connect_code_.value_or(0) == 0) return status;
  return Error(v1::SERVER_UNAVAILABLE, mosquitto_connack_string(*connect_code_));
}

absl::Status MqttConnection::Publish(const std::string& topic, const std::string& payload,
                                     bool is_retained) {
  ++pending_count_;
  return ConvertMosquittoCode(mosquitto_publish(client_.get(), nullptr, topic.c_str(),
                                                static_cast<int>(payload.size()), payload.data(),
                                                kQos, is_retained));
}

absl::Status MqttConnection::Flush() {
  FS_RETURN_IF_ERROR(ConvertMosquittoCode(mosquitto_loop(client_.get(), /*timeout=*/0, 1)));
  while (pending_count_ > 0) {
    FS_RETURN_IF_ERROR(RunUntil([this, count = pending_count_] { return pending_count_ < count; }));
  }
  return absl::OkStatus();
}

absl::Status MqttConnection::RunUntil(absl::FunctionRef<bool()> is_done) {
  const auto deadline = std::chrono::steady_clock::now() + kBrokerTimeout;
  while (!is_done()) {
    if (stop_.stop_requested() || std::chrono::steady_clock::now() > deadline) {
      return Error(v1::SERVER_UNAVAILABLE, "it gave no answer for ", kBrokerTimeout.count(), " s");
    }
    FS_RETURN_IF_ERROR(ConvertMosquittoCode(mosquitto_loop(client_.get(), kLoopTimeoutMs, 1)));
  }
  return absl::OkStatus();
}

}  // namespace facespace::notify

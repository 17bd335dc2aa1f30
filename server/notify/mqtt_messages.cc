#include "server/notify/mqtt_messages.h"

#include <nlohmann/json.hpp>

#include "absl/time/time.h"
#include "proto/api/wire.h"
#include "proto/text.h"
#include "server/state/snapshot.h"

namespace facespace::notify {
namespace {

using nlohmann::json;

std::string FormatDeviceName(const std::string& name, const std::string& gallery) {
  return gallery == kDefaultGallery ? name : Cat(name, " (", gallery, ")");
}

// A Home Assistant device, whose entities are found by their retained configurations.
struct DiscoveredDevice {
  void AddEntity(const char* component, json config, PayloadsByTopic& messages) const {
    const std::string device_id = Cat(address.topic_prefix, "_", id);
    config["unique_id"] = Cat(device_id, "_", component);
    config["availability_topic"] = FormatStatusTopic(address);
    config["qos"] = 1;
    config["device"] = {{"identifiers", json::array({device_id})}, {"name", name}};
    config["origin"] = {{"name", "facespace"}};
    messages[Cat(address.discovery_prefix, "/", component, "/", address.topic_prefix, "/", id,
                 "/config")] = config.dump();
  }

  const MqttAddress& address;
  std::string id;
  std::string name;
};

}  // namespace

std::string FormatStatusTopic(const MqttAddress& address) {
  return address.topic_prefix + "/status";
}

std::string FormatEventTopic(const MqttAddress& address, int64_t camera_id) {
  return Cat(address.topic_prefix, "/cameras/", camera_id, "/event");
}

std::string FormatEventPayload(const v1::Event& event) {
  json payload = json::parse(ToJson(event));
  payload["event_type"] = event.verdict() == v1::VERDICT_MATCH ? "match" : "unknown";
  return payload.dump();
}

void AddCameraMessages(const MqttAddress& address, const events::CameraRecord& camera,
                       const std::string& gallery, PayloadsByTopic& messages) {
  const std::string state_topic = Cat(address.topic_prefix, "/cameras/", camera.id(), "/connected");
  messages[state_topic] = camera.stream_token() != 0 ? "ON" : "OFF";
  const DiscoveredDevice device{address, Cat("camera_", camera.id()),
                                FormatDeviceName(camera.name(), gallery)};
  device.AddEntity("event",
                   {{"name", "Face"},
                    {"state_topic", FormatEventTopic(address, camera.id())},
                    {"event_types", json::array({"match", "unknown"})}},
                   messages);
  device.AddEntity(
      "binary_sensor",
      {{"name", "Connected"}, {"state_topic", state_topic}, {"device_class", "connectivity"}},
      messages);
}

void AddSubjectMessages(const MqttAddress& address, int64_t subject_id, const v1::Event& event,
                        PayloadsByTopic& messages) {
  const std::string state_topic = Cat(address.topic_prefix, "/subjects/", subject_id, "/last_seen");
  const absl::Time time = absl::UnixEpoch() + absl::Seconds(event.start_time());
  messages[state_topic] =
      json{{"subject", event.subject()},
           {"gallery", event.gallery()},
           {"camera", event.camera()},
           {"time", absl::FormatTime(absl::RFC3339_sec, time, absl::UTCTimeZone())}}
          .dump();
  const DiscoveredDevice device{address, Cat("subject_", subject_id),
                                FormatDeviceName(event.subject(), event.gallery())};
  device.AddEntity("sensor",
                   {{"name", "Last seen"},
                    {"state_topic", state_topic},
                    {"device_class", "timestamp"},
                    {"value_template", "{{ value_json.time }}"},
                    {"json_attributes_topic", state_topic}},
                   messages);
}

}  // namespace facespace::notify

// The MQTT topics and payloads, with those of Home Assistant's discovery. See docs/events.md.

#ifndef FACESPACE_SERVER_NOTIFY_MQTT_MESSAGES_H_
#define FACESPACE_SERVER_NOTIFY_MQTT_MESSAGES_H_

#include <cstdint>
#include <map>
#include <string>

#include "facespace/v1/events.pb.h"
#include "server/events/event_records.pb.h"
#include "server/notify/url.h"

namespace facespace::notify {

using PayloadsByTopic = std::map<std::string, std::string>;

// Topics hold ids and never names, so that no name can change a topic's structure.
std::string FormatStatusTopic(const MqttAddress& address);
std::string FormatEventTopic(const MqttAddress& address, int64_t camera_id);

std::string FormatEventPayload(const v1::Event& event);

// These add the retained messages of one camera, or of one subject whose newest event is `event`.
void AddCameraMessages(const MqttAddress& address, const events::CameraRecord& camera,
                       const std::string& gallery, PayloadsByTopic& messages);
void AddSubjectMessages(const MqttAddress& address, int64_t subject_id, const v1::Event& event,
                        PayloadsByTopic& messages);

}  // namespace facespace::notify

#endif  // FACESPACE_SERVER_NOTIFY_MQTT_MESSAGES_H_

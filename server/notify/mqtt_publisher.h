// Publishes events to an MQTT broker, in order and at least once, and keeps its retained messages
// equal to what the event store holds.

#ifndef FACESPACE_SERVER_NOTIFY_MQTT_PUBLISHER_H_
#define FACESPACE_SERVER_NOTIFY_MQTT_PUBLISHER_H_

#include <thread>

#include "server/events/event_log.h"
#include "server/notify/url.h"

namespace facespace::notify {

// Publishes until the result is destroyed. The first use starts with the events from now on, and
// later ones resume. Of several replicas, one publishes. Fails if the event store does.
absl::StatusOr<std::jthread> StartMqttPublisher(events::EventLog& log, MqttAddress address);

}  // namespace facespace::notify

#endif  // FACESPACE_SERVER_NOTIFY_MQTT_PUBLISHER_H_

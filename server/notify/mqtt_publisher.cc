#include "server/notify/mqtt_publisher.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "proto/errors.h"
#include "server/events/event_reader.h"
#include "server/notify/mqtt_connection.h"
#include "server/notify/mqtt_messages.h"
#include "server/notify/waiting.h"
#include "server/telemetry/log.h"

namespace facespace::notify {
namespace {

using events::EventTables;
using events::EventTransaction;

constexpr std::chrono::seconds kMaxMqttRetryDelay(5);
constexpr size_t kMaxEventsPerRound = 100;

// One connection's work. Every topic is stored before a message is retained on it, and forgotten
// only after the broker has acknowledged its removal, so no crash or outage leaves one behind.
class MqttSession {
 public:
  MqttSession(events::EventLog& log, const MqttAddress& address, const std::stop_token& stop)
      : log_(log), address_(address), connection_(stop) {}

  absl::Status Open() {
    FS_RETURN_IF_ERROR(log_.Read([&](EventTables& tables) {
      cursor_ = tables.ReadHead().mqtt_cursor();
      for (const std::string& topic : tables.ReadRetainedTopics()) retained_[topic];
    }));
    FS_RETURN_IF_ERROR(connection_.Connect(address_, FormatStatusTopic(address_), "offline"));
    return connection_.Publish(FormatStatusTopic(address_), "online", /*is_retained=*/true);
  }

  // Publishes what has changed. Returns whether more is waiting.
  absl::StatusOr<bool> RunRound() {
    FS_ASSIGN_OR_RETURN(const events::ChangePage page,
                        events::ReadChangePage(log_, {}, cursor_, kMaxEventsPerRound));
    // Home Assistant needs a camera's entity before its first event.
    FS_RETURN_IF_ERROR(UpdateRetainedMessages(page));
    for (const events::EventChange& change : page.changes) {
      FS_RETURN_IF_ERROR(connection_.Publish(FormatEventTopic(address_, change.row.camera),
                                             FormatEventPayload(change.event),
                                             /*is_retained=*/false));
    }
    FS_RETURN_IF_ERROR(connection_.Flush());
    cursor_ = page.cursor;
    if (page.changes.empty()) return page.has_more;
    for (const events::EventChange& change : page.changes) {
      log_.metrics().CountDelivery(DeliveryChannel::kMqtt, events::GetAgeSeconds(change));
    }
    const auto store_cursor = [cursor = cursor_](EventTransaction& transaction) {
      transaction.head.set_mqtt_cursor(std::max(transaction.head.mqtt_cursor(), cursor));
      return absl::OkStatus();
    };
    log_.Submit(store_cursor, events::Durability::kBestEffort);
    return page.has_more;
  }

 private:
  // The messages of the cameras, and of the subjects in `page`, or of all if `is_complete`.
  absl::StatusOr<PayloadsByTopic> ReadExpectedMessages(const events::ChangePage& page,
                                                       bool is_complete) {
    std::set<std::pair<GalleryId, SubjectId>> subjects;
    for (const events::EventChange& change : page.changes) {
      if (change.row.subject != 0) subjects.emplace(change.row.gallery, change.row.subject);
    }
    int64_t revision = 0;
    std::vector<events::CameraRecord> cameras;
    std::vector<events::EventRow> newest_events;
    FS_RETURN_IF_ERROR(log_.Read([&](EventTables& tables) {
      revision = tables.ReadHead().revision();
      cameras = tables.ReadCameras(0);
      for (const GalleryId gallery :
           is_complete ? tables.ReadGalleries() : std::vector<int64_t>()) {
        for (const SubjectId id : tables.ReadSubjects(gallery)) subjects.emplace(gallery, id);
      }
      for (const auto& [gallery, subject] : subjects) {
        newest_events.append_range(tables.ReadEvents({.gallery = gallery, .subject = subject}));
      }
    }));
    FS_ASSIGN_OR_RETURN(const auto snapshot, log_.GetSnapshot(revision));
    PayloadsByTopic messages;
    for (const events::CameraRecord& camera : cameras) {
      if (const GalleryEntry* const gallery = snapshot->galleries.Find(camera.gallery())) {
        AddCameraMessages(address_, camera, gallery->name, messages);
      }
    }
    for (const events::EventRow& row : newest_events) {
      if (const auto event = events::DescribeEvent(row, *snapshot, cameras)) {
        AddSubjectMessages(address_, row.subject, *event, messages);
      }
    }
    return messages;
  }

  absl::Status UpdateRetainedMessages(const events::ChangePage& page) {
    const bool is_complete = std::exchange(generation_, page.generation) != page.generation;
    FS_ASSIGN_OR_RETURN(const PayloadsByTopic expected, ReadExpectedMessages(page, is_complete));
    std::vector<std::string> new_topics;
    std::vector<std::string> stale_topics;
    for (const auto& [topic, payload] : expected) {
      if (!retained_.contains(topic)) new_topics.push_back(topic);
    }
    if (is_complete) {
      for (const auto& [topic, payload] : retained_) {
        if (!expected.contains(topic)) stale_topics.push_back(topic);
      }
    }
    FS_RETURN_IF_ERROR(WriteTopics(&EventTables::PutRetainedTopic, new_topics));
    for (const auto& [topic, payload] : expected) {
      if (std::exchange(retained_[topic], payload) == payload) continue;
      FS_RETURN_IF_ERROR(connection_.Publish(topic, payload, /*is_retained=*/true));
    }
    if (stale_topics.empty()) return absl::OkStatus();
    for (const std::string& topic : stale_topics) {
      FS_RETURN_IF_ERROR(connection_.Publish(topic, "", /*is_retained=*/true));
      retained_.erase(topic);
    }
    FS_RETURN_IF_ERROR(connection_.Flush());
    return WriteTopics(&EventTables::DeleteRetainedTopic, stale_topics);
  }

  absl::Status WriteTopics(void (EventTables::*write)(std::string_view),
                           const std::vector<std::string>& topics) {
    if (topics.empty()) return absl::OkStatus();
    return log_.Run([&](EventTransaction& transaction) {
      for (const std::string& topic : topics) (transaction.tables.*write)(topic);
      return absl::OkStatus();
    });
  }

  events::EventLog& log_;
  const MqttAddress& address_;
  MqttConnection connection_;
  int64_t cursor_ = 0;
  std::optional<int64_t> generation_;
  // The stored topics. A payload is empty until this session has published it.
  PayloadsByTopic retained_;
};

void PublishEvents(const std::stop_token& stop, events::EventLog& log, const MqttAddress& address) {
  events::DutyLock duty(log.state().store(), events::ReplicaDuty::kMqtt);
  ChangeWaiter waiter(log);
  RetryBackoff backoff(kMaxMqttRetryDelay);
  std::optional<absl::Status> logged_status;
  const auto log_change = [&](const absl::Status& status) {
    if (std::exchange(logged_status, status) == status) return;
    Log(status.ok() ? LogLevel::kInfo : LogLevel::kWarning,
        status.ok() ? "connected to the MQTT broker"
                    : Cat("cannot publish to the MQTT broker: ", status.message()),
        {{"broker", Cat(address.host, ":", address.port)}});
  };
  const auto run_session = [&] {
    MqttSession session(log, address, stop);
    FS_RETURN_IF_ERROR(session.Open());
    while (!stop.stop_requested() && duty.TryAcquire()) {
      FS_ASSIGN_OR_RETURN(const bool has_more, session.RunRound());
      log_change(absl::OkStatus());
      backoff.Reset();
      if (!has_more) waiter.Wait(stop);
    }
    return absl::OkStatus();
  };
  for (; !stop.stop_requested(); backoff.Wait(stop)) {
    if (!duty.TryAcquire()) {
      backoff.Reset();
    } else if (const absl::Status status = run_session(); !status.ok() && !stop.stop_requested()) {
      log.metrics().CountFailedDelivery(DeliveryChannel::kMqtt);
      log_change(status);
    }
  }
}

}  // namespace

absl::StatusOr<std::jthread> StartMqttPublisher(events::EventLog& log, MqttAddress address) {
  FS_RETURN_IF_ERROR(log.Run([](EventTransaction& transaction) {
    events::LogHead& head = transaction.head;
    if (!head.has_mqtt_cursor()) head.set_mqtt_cursor(head.last_sequence());
    return absl::OkStatus();
  }));
  return std::jthread(PublishEvents, std::ref(log), std::move(address));
}

}  // namespace facespace::notify

// What a write to the event store works with.

#ifndef FACESPACE_SERVER_EVENTS_EVENT_TRANSACTION_H_
#define FACESPACE_SERVER_EVENTS_EVENT_TRANSACTION_H_

#include <algorithm>
#include <cstdint>

#include "absl/time/clock.h"
#include "server/events/event_tables.h"
#include "server/state/snapshot.h"

namespace facespace::events {

inline int64_t GetTimeMicroseconds() { return absl::ToUnixMicros(absl::Now()); }

struct EventTransaction {
  // Returns the sequence number for a change to an event.
  int64_t TakeSequence() {
    head.set_last_sequence(std::max(head.last_sequence() + 1, now_us));
    return head.last_sequence();
  }

  // Returns the id for a new camera or webhook.
  int64_t TakeOtherId() {
    head.set_last_other_id(head.last_other_id() + 1);
    return head.last_other_id();
  }

  void AdvanceGeneration() { head.set_generation(head.generation() + 1); }

  EventTables& tables;
  LogHead head;  // Stored at the commit.
  // In an EventWrite, every stored event agrees with this snapshot.
  const Snapshot& snapshot;
  int64_t now_us = GetTimeMicroseconds();
};

}  // namespace facespace::events

#endif  // FACESPACE_SERVER_EVENTS_EVENT_TRANSACTION_H_

// The database of the events, and the connections to it: events.db in the data directory, or tables
// of its own in PostgreSQL. It has a format number of its own.

#ifndef FACESPACE_SERVER_EVENTS_EVENT_STORE_H_
#define FACESPACE_SERVER_EVENTS_EVENT_STORE_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/events/event_tables.h"
#include "server/store/store.h"

namespace facespace::events {

// Work that only one replica may do at a time. The values are PostgreSQL advisory lock keys.
enum class ReplicaDuty : int64_t { kWebhooks = 4, kMqtt = 5 };

// Elects the replica that has a duty. It passes to another when this one exits, or after it has not
// called TryAcquire for 20 seconds. Not thread-safe.
class DutyLock {
 public:
  DutyLock(const Store& store, ReplicaDuty duty);

  // Returns whether this server has the duty. Always true without replicas.
  bool TryAcquire();

 private:
  std::unique_ptr<Sql> sql_;  // Null without replicas.
  ReplicaDuty duty_;
};

class EventStore {
 public:
  // `store` must outlive this object.
  explicit EventStore(const Store& store);

  // False until a first write has created events.db. Thread-safe.
  bool exists() const { return exists_; }

  // Returns the only connection that writes, and creates the tables if necessary. For one thread.
  absl::StatusOr<EventTables*> OpenWriter();

  // Runs `read` on one committed state, or not at all unless exists(). Thread-safe. It delays
  // erasures, so it must not wait for a client.
  absl::Status Read(absl::FunctionRef<void(EventTables&)> read);

 private:
  std::unique_ptr<Sql> Connect() const;

  const Store& store_;
  const std::filesystem::path path_;
  std::atomic<bool> exists_;
  std::unique_ptr<EventTables> writer_;
  std::mutex mutex_;
  absl::Status open_status_;
  std::vector<std::unique_ptr<EventTables>> idle_readers_;
};

}  // namespace facespace::events

#endif  // FACESPACE_SERVER_EVENTS_EVENT_STORE_H_

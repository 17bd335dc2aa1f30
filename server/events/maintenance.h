// Keeps the events consistent with the galleries and with the clock. The two stores share no
// transaction, so all of this derives from durable state, and a crash only postpones it.

#ifndef FACESPACE_SERVER_EVENTS_MAINTENANCE_H_
#define FACESPACE_SERVER_EVENTS_MAINTENANCE_H_

#include <cstdint>

#include "server/events/event_transaction.h"
#include "server/store/store.h"

namespace facespace::events {

// A transaction deletes at most this many events, which bounds the write-ahead log.
inline constexpr int64_t kMaxDeletionsPerTransaction = 1000;

// The next two return false if work remains for another transaction. Errors are sticky in
// `transaction.tables`.

// Applies the merges, the deletions and any restore between `transaction.head` and
// `transaction.snapshot`. `store` supplies the audit trail.
bool FollowGalleries(EventTransaction& transaction, Store& store);

// Deletes the events and the idle cameras that are older than their gallery's retention.
bool ExpireEvents(EventTransaction& transaction);

// Ends the events and disconnects the cameras that were last reported before `cutoff_us`, because
// their server has crashed.
void CloseAbandonedStreams(EventTransaction& transaction, int64_t cutoff_us);

}  // namespace facespace::events

#endif  // FACESPACE_SERVER_EVENTS_MAINTENANCE_H_

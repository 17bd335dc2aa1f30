#include "server/events/maintenance.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/hash.h"

namespace facespace::events {
namespace {

constexpr int kAuditPageSize = 10'000;

// Expiry waits until the oldest event is overdue by a hundredth of the retention, at most by this,
// so that one purge serves many events.
constexpr int64_t kMaxExpiryDelayUs = 60 * kMicrosecondsPerSecond;

// Deletes up to kMaxDeletionsPerTransaction events over all its calls.
class BoundedEraser {
 public:
  explicit BoundedEraser(EventTables& tables) : tables_(tables) {}

  // Returns false if events of `query` may remain.
  bool Erase(EventQuery query) {
    query.limit = remaining_count_;
    remaining_count_ -= tables_.DeleteEvents(query);
    return remaining_count_ > 0;
  }

 private:
  EventTables& tables_;
  int64_t remaining_count_ = kMaxDeletionsPerTransaction;
};

bool EraseGallery(EventTables& tables, BoundedEraser& eraser, GalleryId gallery) {
  if (!eraser.Erase({.gallery = gallery})) return false;
  for (const CameraRecord& camera : tables.ReadCameras(gallery)) tables.DeleteCamera(camera.id());
  return true;
}

std::string HashAuditEntry(const v1::AuditEntry& entry) {
  return ComputeSha256(Cat(entry.revision(), " ", entry.time(), " ", entry.action(), " ",
                           entry.gallery_id(), " ", entry.subject_id(), " ", entry.item_id()));
}

std::vector<v1::AuditEntry> ReadAuditPage(EventTransaction& transaction, Store& store,
                                          int64_t first_id, int limit) {
  std::vector<v1::AuditEntry> entries;
  transaction.tables.Fail(
      store.Read([&](Connection& connection) { entries = connection.ReadAudit(first_id, limit); }));
  return entries;
}

// After a restore, the ids in the events may belong to other people.
bool WasRestored(EventTransaction& transaction, Store& store) {
  const LogHead& head = transaction.head;
  if (transaction.snapshot.head.revision() < head.revision()) return true;
  if (head.audit_id() == 0) return false;
  const auto entries = ReadAuditPage(transaction, store, head.audit_id(), 1);
  return entries.empty() || (entries[0].entry_id() == head.audit_id() &&
                             HashAuditEntry(entries[0]) != head.audit_hash());
}

bool ApplyAuditTrail(EventTransaction& transaction, Store& store, BoundedEraser& eraser) {
  LogHead& head = transaction.head;
  auto entries = ReadAuditPage(transaction, store, head.audit_id() + 1, kAuditPageSize);
  std::erase_if(entries, [&](const v1::AuditEntry& entry) {
    return entry.revision() > transaction.snapshot.head.revision();
  });
  auto next = entries.begin();
  for (; next != entries.end(); ++next) {
    if (next->effect() == v1::AuditEntry::EFFECT_MERGED_SUBJECT) {
      transaction.tables.MoveEvents(next->gallery_id(), next->subject_id(), next->item_id());
    } else if (next->effect() == v1::AuditEntry::EFFECT_EMPTIED_GALLERY &&
               !eraser.Erase({.gallery = next->gallery_id()})) {
      break;
    }
  }
  if (next != entries.begin()) {
    head.set_audit_id(next[-1].entry_id());
    head.set_audit_hash(HashAuditEntry(next[-1]));
  }
  return next == entries.end() && entries.size() < kAuditPageSize;
}

int64_t CountDeletedSubjects(const Snapshot& snapshot) {
  int64_t count = snapshot.head.last_subject_id();
  snapshot.galleries.ForEach(0, [&](GalleryId /*id*/, const GalleryEntry& gallery) {
    count -= static_cast<int64_t>(gallery.subjects.size());
    return true;
  });
  return count;
}

// Compares with the snapshot, so it does not depend on how a subject came to be deleted.
bool EraseOrphans(EventTransaction& transaction, BoundedEraser& eraser) {
  const Snapshot& snapshot = transaction.snapshot;
  const int64_t deleted_count = CountDeletedSubjects(snapshot);
  for (const GalleryId gallery : transaction.tables.ReadGalleries()) {
    if (snapshot.galleries.Find(gallery) == nullptr) {
      if (!EraseGallery(transaction.tables, eraser, gallery)) return false;
    } else if (deleted_count != transaction.head.deleted_subject_count()) {
      for (const SubjectId subject : transaction.tables.ReadSubjects(gallery)) {
        if (snapshot.FindSubject(gallery, subject) != nullptr) continue;
        if (!eraser.Erase({.gallery = gallery, .subject = subject})) return false;
      }
    }
  }
  transaction.head.set_deleted_subject_count(deleted_count);
  return true;
}

}  // namespace

bool FollowGalleries(EventTransaction& transaction, Store& store) {
  LogHead& head = transaction.head;
  BoundedEraser eraser(transaction.tables);
  if (WasRestored(transaction, store)) {
    for (const GalleryId gallery : transaction.tables.ReadGalleries()) {
      if (!EraseGallery(transaction.tables, eraser, gallery)) return false;
    }
    head.clear_revision();
    head.clear_audit_id();
  }
  if (!ApplyAuditTrail(transaction, store, eraser) || !EraseOrphans(transaction, eraser)) {
    return false;
  }
  head.set_revision(transaction.snapshot.head.revision());
  return true;
}

bool ExpireEvents(EventTransaction& transaction) {
  EventTables& tables = transaction.tables;
  BoundedEraser eraser(tables);
  for (const CameraRecord& camera : tables.ReadCameras(0)) {
    const GalleryEntry* const gallery = transaction.snapshot.galleries.Find(camera.gallery());
    if (gallery == nullptr || gallery->retention.event_seconds == 0) continue;
    const int64_t retention_us = gallery->retention.event_seconds * kMicrosecondsPerSecond;
    const int64_t cutoff_us = transaction.now_us - retention_us;
    const int64_t overdue_us = cutoff_us - std::min(retention_us / 100, kMaxExpiryDelayUs);
    const auto oldest = tables.ReadEvents({.camera = camera.id(), .oldest_first = true});
    if (oldest.empty()) {
      if (camera.stream_token() == 0 && camera.report_time_us() < cutoff_us) {
        tables.DeleteCamera(camera.id());
      }
    } else if (oldest[0].id <= overdue_us &&
               !eraser.Erase({.camera = camera.id(), .max_id = cutoff_us, .oldest_first = true})) {
      return false;
    }
  }
  return true;
}

void CloseAbandonedStreams(EventTransaction& transaction, int64_t cutoff_us) {
  for (EventRow& event : transaction.tables.ReadOpenEvents()) {
    if (event.details.end_time_us() >= cutoff_us) continue;
    event.sequence = event.end_sequence = transaction.TakeSequence();
    transaction.tables.Put(event);
  }
  for (CameraRecord& camera : transaction.tables.ReadCameras(0)) {
    if (camera.stream_token() == 0 || camera.report_time_us() >= cutoff_us) continue;
    camera.clear_stream_token();
    transaction.tables.Put(camera);
  }
}

}  // namespace facespace::events

// The change log, through which replicas learn of each other's commits.

#ifndef FACESPACE_SERVER_STORE_CHANGE_LOG_H_
#define FACESPACE_SERVER_STORE_CHANGE_LOG_H_

#include <cstdint>

namespace facespace {

// Identifies a row to re-read. New subjects and faces are not logged, because their ids exceed
// those in the previous head. The struct's memory layout is the stored format.
struct LoggedChange {
  enum Kind : int64_t {
    kEverything = 0,  // The active model changed.
    kModel = 1,
    kKey = 2,
    kGallery = 3,
    kEmptiedGallery = 4,
    kSubject = 5,
    kFace = 6,  // The face was deleted or moved from `subject`.
  };

  Kind kind = kEverything;
  int64_t id = 0;
  int64_t gallery = 0;  // Of a subject or a face.
  int64_t subject = 0;
};

// Identifies a commit. `nonce` is random, which distinguishes a database that was rolled back and
// has reached the same revision again.
struct LogPosition {
  bool operator==(const LogPosition&) const = default;

  int64_t revision = 0;
  int64_t nonce = 0;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_CHANGE_LOG_H_

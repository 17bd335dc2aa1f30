// The transformation between a record's bytes and what a database or an archive stores.

#ifndef FACESPACE_CORE_ARCHIVE_RECORD_CODEC_H_
#define FACESPACE_CORE_ARCHIVE_RECORD_CODEC_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace facespace {

// The position of a stored value. A codec can authenticate it, so that a value copied to another
// row or column fails to decode.
struct RecordLocation {
  // A codec may persist these numbers, so they never change.
  enum class Field : uint8_t {
    kHead = 1,
    kModelInfo = 2,
    kModelFile = 3,
    kGallery = 4,
    kKey = 5,
    kSubjectName = 6,
    kSubjectMetadata = 7,
    kCrop = 8,
    kWeights = 9,
    kAuditEntry = 10,
    kArchiveRecord = 11,
    kOrigin = 12,
    // Of the event store.
    kEventLogHead = 32,
    kEvent = 33,
    kEventCrop = 34,
    kEventWeights = 35,
    kCamera = 36,
    kWebhook = 37,
  };

  Field field = Field::kHead;
  int64_t id = 0;  // The row's primary key, or the record's 0-based index in an archive.
};

// Every value that a store or an archive persists passes through one codec, except the integer
// columns and hashes that the databases query. Implementations must be thread-safe.
//
// Both functions return a view of either their input or `buffer`, so the plain codec copies
// nothing.
class RecordCodec {
 public:
  virtual ~RecordCodec() = default;

  virtual std::string_view Encode(RecordLocation location, std::string_view plaintext,
                                  std::string& buffer) const = 0;

  // Fails if `stored` is not what Encode returned for `location`, as far as the codec can tell.
  virtual absl::StatusOr<std::string_view> Decode(RecordLocation location, std::string_view stored,
                                                  std::string& buffer) const = 0;
};

// The identity transformation, which formats 1 and 2 use.
const RecordCodec& GetPlainCodec();

}  // namespace facespace

#endif  // FACESPACE_CORE_ARCHIVE_RECORD_CODEC_H_

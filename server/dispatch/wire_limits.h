// Bounds the memory that parsing a request can take. An empty submessage is 2 bytes on the wire and
// over 100 in memory, so the limit on a message's bytes does not.

#ifndef FACESPACE_SERVER_DISPATCH_WIRE_LIMITS_H_
#define FACESPACE_SERVER_DISPATCH_WIRE_LIMITS_H_

#include <cstddef>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/coded_stream.h"

namespace facespace {

// Above the largest valid batch: 10,000 items with 64 metadata entries each.
inline constexpr size_t kMaxRequestElements = 800'000;

// Counts the submessages, repeated strings and unknown fields in `input`, a serialised `type`.
// Fails with LIMIT_EXCEEDED past kMaxRequestElements. Malformed input is left to the parser.
absl::Status CheckElementCount(google::protobuf::io::CodedInputStream& input,
                               const google::protobuf::Descriptor& type);

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_WIRE_LIMITS_H_

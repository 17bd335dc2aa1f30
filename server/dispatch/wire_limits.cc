#include "server/dispatch/wire_limits.h"

#include "google/protobuf/wire_format_lite.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// Returns false at malformed input or once `count` is over the limit. No request type is recursive,
// which bounds the depth.
bool CountElements(google::protobuf::io::CodedInputStream& input,
                   const google::protobuf::Descriptor& type, size_t& count) {
  using WireFormat = google::protobuf::internal::WireFormatLite;
  while (const uint32_t tag = input.ReadTag()) {
    const auto* const field = type.FindFieldByNumber(WireFormat::GetTagFieldNumber(tag));
    const bool is_delimited =
        WireFormat::GetTagWireType(tag) == WireFormat::WIRETYPE_LENGTH_DELIMITED;
    const auto* const field_type = field != nullptr ? field->message_type() : nullptr;
    const bool is_element =
        field == nullptr || field_type != nullptr || (is_delimited && field->is_repeated());
    if (is_element && ++count > kMaxRequestElements) return false;
    if (field_type != nullptr && is_delimited) {
      const auto limit = input.ReadLengthAndPushLimit();
      if (!CountElements(input, *field_type, count)) return false;
      input.PopLimit(limit);
    } else if (!WireFormat::SkipField(&input, tag)) {
      return false;
    }
  }
  return true;
}

}  // namespace

absl::Status CheckElementCount(google::protobuf::io::CodedInputStream& input,
                               const google::protobuf::Descriptor& type) {
  size_t count = 0;
  CountElements(input, type, count);
  if (count <= kMaxRequestElements) return absl::OkStatus();
  return Error(v1::LIMIT_EXCEEDED, "the request has more than ", kMaxRequestElements,
               " items, entries and nested messages");
}

}  // namespace facespace

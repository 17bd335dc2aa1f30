// Converts between messages and protobuf's JSON.

#ifndef FACESPACE_SERVER_HTTP_JSON_CODEC_H_
#define FACESPACE_SERVER_HTTP_JSON_CODEC_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace facespace {

inline constexpr char kUtf8ByteOrderMark[] = "\xEF\xBB\xBF";

enum class UnknownFieldPolicy { kReject, kIgnore };

// A bytes field takes what DecodeBase64 does. Fails with INVALID_REQUEST or LIMIT_EXCEEDED, and the
// message quotes no long value.
absl::Status ParseJson(std::string_view json, google::protobuf::Message& message,
                       UnknownFieldPolicy unknown_fields = UnknownFieldPolicy::kReject);

// Returns ToJson(message) and a newline. Calls `reserve_bytes` before each allocation, and fails if
// that does.
absl::StatusOr<std::string> PrintJson(const google::protobuf::Message& message,
                                      absl::FunctionRef<absl::Status(size_t)> reserve_bytes);

// Accepts either alphabet, line breaks, and the prefix of a data URL. Fails with INVALID_REQUEST,
// naming `field_name`.
absl::StatusOr<std::string> DecodeBase64(std::string_view text, std::string_view field_name);

// Replaces each word of `text` that is long enough to be encoded data, for an error message.
std::string ElideLongWords(std::string_view text);

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_JSON_CODEC_H_

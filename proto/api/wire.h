// Wire encodings of the API's errors and messages, shared by the server and the client.

#ifndef FACESPACE_PROTO_API_WIRE_H_
#define FACESPACE_PROTO_API_WIRE_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "facespace/v1/admin.pb.h"
#include "facespace/v1/recognition.pb.h"
#include "google/protobuf/descriptor.h"

namespace facespace {

// The descriptor of the service facespace.v1.FaceSpace.
const google::protobuf::ServiceDescriptor& GetApiDescriptor();

// The message of `status`, truncated to a size that every transport carries.
std::string GetTruncatedMessage(const absl::Status& status);

// A serialised google.rpc.Status whose ErrorInfo has the reason of `status`.
std::string SerializeErrorDetails(const absl::Status& status);

// Rebuilds a status from a failed call's code, message and serialised details.
absl::Status ParseErrorDetails(int code, const std::string& message, const std::string& details);

v1::ItemError ToItemError(const absl::Status& status);

// "recognise", "enrol" or "admin".
std::string GetRoleName(v1::Role role);

// Protobuf JSON on one line, with zeros and empty lists written out.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace facespace

#endif  // FACESPACE_PROTO_API_WIRE_H_

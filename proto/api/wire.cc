#include "proto/api/wire.h"

#include "absl/strings/ascii.h"
#include "facespace/v1/error_details.pb.h"
#include "facespace/v1/service.pb.h"
#include "google/protobuf/util/json_util.h"
#include "proto/errors.h"

namespace facespace {

const google::protobuf::ServiceDescriptor& GetApiDescriptor() {
  // The file has no message, so nothing else would make the linker keep its descriptor.
  google::protobuf::internal::StrongReference(descriptor_table_facespace_2fv1_2fservice_2eproto);
  return *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(
      "facespace.v1.FaceSpace");
}

std::string GetTruncatedMessage(const absl::Status& status) {
  // gRPC's clients refuse more than 8 KiB of trailers, which hold the message twice and escaped.
  size_t end = 1600;
  const absl::string_view message = status.message();
  if (message.size() <= end) return std::string(message);
  while (end > 0 && (message[end] & 0xC0) == 0x80) --end;  // Skips UTF-8 continuation bytes.
  return Cat(message.substr(0, end), "...");
}

std::string SerializeErrorDetails(const absl::Status& status) {
  v1::RpcStatus details;
  details.set_code(static_cast<int>(status.code()));
  details.set_message(GetTruncatedMessage(status));
  v1::RpcStatus::Detail& detail = *details.add_details();
  detail.set_type_url("type.googleapis.com/google.rpc.ErrorInfo");
  detail.mutable_value()->set_reason(v1::ErrorReason_Name(GetErrorReason(status)));
  detail.mutable_value()->set_domain("facespace");
  return details.SerializeAsString();
}

absl::Status ParseErrorDetails(int code, const std::string& message, const std::string& details) {
  v1::RpcStatus parsed;
  v1::ErrorReason reason = v1::ERROR_REASON_UNSPECIFIED;
  if (parsed.ParseFromString(details) && !parsed.details().empty()) {
    v1::ErrorReason_Parse(parsed.details(0).value().reason(), &reason);
  }
  if (reason != v1::ERROR_REASON_UNSPECIFIED) return MakeError(reason, message);
  return {static_cast<absl::StatusCode>(code), message};
}

v1::ItemError ToItemError(const absl::Status& status) {
  v1::ItemError error;
  error.set_reason(GetErrorReason(status));
  error.set_message(GetTruncatedMessage(status));
  return error;
}

std::string GetRoleName(v1::Role role) {
  return absl::AsciiStrToLower(v1::Role_Name(role).substr(std::string_view("ROLE_").size()));
}

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  std::string json;
  return google::protobuf::util::MessageToJsonString(message, &json, options).ok() ? json : "{}";
}

}  // namespace facespace

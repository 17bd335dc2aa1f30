#include "server/http/json_codec.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/type.pb.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/util/type_resolver.h"
#include "google/protobuf/util/type_resolver_util.h"
#include "proto/errors.h"
#include "server/dispatch/wire_limits.h"

namespace facespace {
namespace {

namespace pb = google::protobuf;

constexpr char kTypeUrlPrefix[] = "type.googleapis.com";

std::string GetTypeUrl(const pb::Message& message) {
  return Cat(kTypeUrlPrefix, "/", message.GetDescriptor()->full_name());
}

pb::util::TypeResolver& GetTypeResolver() {
  static pb::util::TypeResolver* const kResolver = pb::util::NewTypeResolverForDescriptorPool(
      kTypeUrlPrefix, pb::DescriptorPool::generated_pool());
  return *kResolver;
}

// Declares bytes fields as strings, which have the same wire format. The JSON parser then passes
// their text through, where its own decoder accepts only canonical base64.
class BytesAsTextResolver : public pb::util::TypeResolver {
 public:
  pb::util::Status ResolveMessageType(const std::string& type_url, pb::Type* type) override {
    pb::util::Status status = GetTypeResolver().ResolveMessageType(type_url, type);
    for (pb::Field& field : *type->mutable_fields()) {
      if (field.kind() == pb::Field::TYPE_BYTES) field.set_kind(pb::Field::TYPE_STRING);
    }
    return status;
  }

  pb::util::Status ResolveEnumType(const std::string& type_url, pb::Enum* type) override {
    return GetTypeResolver().ResolveEnumType(type_url, type);
  }
};

// No request has a repeated bytes field, or a map whose values hold bytes.
absl::Status DecodeBytesFields(pb::Message& message) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->type() == pb::FieldDescriptor::TYPE_BYTES) {
      std::string scratch;
      FS_ASSIGN_OR_RETURN(
          std::string bytes,
          DecodeBase64(reflection.GetStringReference(message, field, &scratch), field->name()));
      reflection.SetString(&message, field, std::move(bytes));
    } else if (field->message_type() != nullptr && !field->is_repeated()) {
      FS_RETURN_IF_ERROR(DecodeBytesFields(*reflection.MutableMessage(&message, field)));
    } else if (field->message_type() != nullptr && !field->is_map()) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        FS_RETURN_IF_ERROR(
            DecodeBytesFields(*reflection.MutableRepeatedMessage(&message, field, i)));
      }
    }
  }
  return absl::OkStatus();
}

// Appends to a string, and reserves each growth of its capacity first.
class ReservingStringSink : public pb::io::CopyingOutputStream {
 public:
  explicit ReservingStringSink(absl::FunctionRef<absl::Status(size_t)> reserve_bytes)
      : reserve_bytes_(reserve_bytes) {}

  bool Write(const void* data, int size) override {
    if (text_.size() + size > text_.capacity()) {
      const size_t capacity = std::max(2 * text_.capacity(), text_.size() + size + 1);
      status_.Update(reserve_bytes_(capacity - text_.capacity()));
      if (!status_.ok()) return false;
      text_.reserve(capacity);
    }
    text_.append(static_cast<const char*>(data), size);
    return true;
  }

  absl::StatusOr<std::string> TakeText() {
    FS_RETURN_IF_ERROR(status_);
    return std::move(text_);
  }

 private:
  absl::FunctionRef<absl::Status(size_t)> reserve_bytes_;
  absl::Status status_;
  std::string text_;
};

}  // namespace

absl::Status ParseJson(std::string_view json, pb::Message& message,
                       UnknownFieldPolicy unknown_fields) {
  const auto make_error = [&](std::string_view cause) {
    // Lines after the first quote the input.
    return Error(v1::INVALID_REQUEST, "the body is not the JSON of a valid ",
                 message.GetDescriptor()->name(), ": ",
                 ElideLongWords(cause.substr(0, cause.find('\n'))));
  };
  {
    BytesAsTextResolver resolver;
    pb::util::JsonParseOptions options;
    options.ignore_unknown_fields = unknown_fields == UnknownFieldPolicy::kIgnore;
    std::string wire;
    const pb::util::Status converted = pb::util::JsonToBinaryString(
        &resolver, GetTypeUrl(message), {json.data(), json.size()}, &wire, options);
    if (!converted.ok())
      return make_error({converted.message().data(), converted.message().size()});
    pb::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(wire.data()),
                                   static_cast<int>(wire.size()));
    FS_RETURN_IF_ERROR(CheckElementCount(input, *message.GetDescriptor()));
    if (!message.ParseFromString(wire)) return make_error("text must be UTF-8");
  }
  return DecodeBytesFields(message);
}

absl::StatusOr<std::string> PrintJson(const pb::Message& message,
                                      absl::FunctionRef<absl::Status(size_t)> reserve_bytes) {
  FS_RETURN_IF_ERROR(reserve_bytes(message.ByteSizeLong()));
  const std::string wire = message.SerializeAsString();
  pb::io::ArrayInputStream input(wire.data(), static_cast<int>(wire.size()));
  pb::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  ReservingStringSink sink(reserve_bytes);
  pb::io::CopyingOutputStreamAdaptor output(&sink);
  const bool is_printed = pb::util::BinaryToJsonStream(&GetTypeResolver(), GetTypeUrl(message),
                                                       &input, &output, options)
                              .ok() &&
                          output.Flush() && sink.Write("\n", 1);
  FS_ASSIGN_OR_RETURN(std::string json, sink.TakeText());
  if (!is_printed) return absl::InternalError("the response cannot be printed as JSON");
  return json;
}

absl::StatusOr<std::string> DecodeBase64(std::string_view text, std::string_view field_name) {
  absl::string_view encoded = ToAbsl(text);
  if (absl::StartsWithIgnoreCase(encoded, "data:")) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(encoded, absl::MaxSplits(',', 1));
    if (!absl::EndsWithIgnoreCase(parts.first, ";base64")) {
      return Error(v1::INVALID_REQUEST, field_name, " is a data URL without \";base64,\"");
    }
    encoded = parts.second;
  }
  std::string bytes;
  if (absl::Base64Unescape(encoded, &bytes) || absl::WebSafeBase64Unescape(encoded, &bytes))
    return bytes;
  return Error(v1::INVALID_REQUEST, field_name, " must be base64 or a data URL");
}

std::string ElideLongWords(std::string_view text) {
  constexpr size_t kMaxWordBytes = 60;  // Lines of base64 have 64 or more.
  constexpr size_t kMaxTextBytes = 400;
  std::string elided;
  for (const absl::string_view word : absl::StrSplit(ToAbsl(text), ' ')) {
    absl::StrAppend(&elided, elided.empty() ? "" : " ",
                    word.size() <= kMaxWordBytes ? word : "...");
    if (elided.size() > kMaxTextBytes) break;
  }
  return elided;
}

}  // namespace facespace

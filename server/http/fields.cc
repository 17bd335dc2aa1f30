#include "server/http/fields.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/base/unicode.h"
#include "facespace/v1/recognition.pb.h"
#include "proto/errors.h"
#include "server/http/json_codec.h"

namespace facespace {
namespace {

namespace pb = google::protobuf;

const pb::FieldDescriptor* FindField(const pb::Descriptor& type, const std::string& name) {
  const pb::FieldDescriptor* const field = type.FindFieldByName(name);
  return field != nullptr ? field : type.FindFieldByCamelcaseName(name);
}

// Matches a value's name, or its last words, ignoring case: "largest" is FACE_CHOICE_LARGEST.
const pb::EnumValueDescriptor* FindEnumValue(const pb::EnumDescriptor& type,
                                             const std::string& text) {
  const std::string suffix = "_" + absl::StrReplaceAll(absl::AsciiStrToUpper(text), {{"-", "_"}});
  for (int i = 0; i < type.value_count(); ++i) {
    if (absl::EndsWith("_" + type.value(i)->name(), suffix)) return type.value(i);
  }
  return nullptr;
}

// Returns false if `text` is not a value of the field's type.
bool SetValue(pb::Message& message, const pb::FieldDescriptor& field, std::string text) {
  const pb::Reflection& reflection = *message.GetReflection();
  const auto parse = [&]<typename T>(bool (*from_text)(absl::string_view, T*), auto set, auto add) {
    T value{};
    if (!from_text(text, &value)) return false;
    (reflection.*(field.is_repeated() ? add : set))(&message, &field, value);
    return true;
  };
  using R = pb::Reflection;
  switch (field.cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return parse(absl::SimpleAtoi<int32_t>, &R::SetInt32, &R::AddInt32);
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return parse(absl::SimpleAtoi<int64_t>, &R::SetInt64, &R::AddInt64);
    case pb::FieldDescriptor::CPPTYPE_FLOAT:
      return parse(absl::SimpleAtof, &R::SetFloat, &R::AddFloat);
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return parse(absl::SimpleAtod, &R::SetDouble, &R::AddDouble);
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return parse(absl::SimpleAtob, &R::SetBool, &R::AddBool);
    case pb::FieldDescriptor::CPPTYPE_ENUM: {
      const pb::EnumValueDescriptor* const value = FindEnumValue(*field.enum_type(), text);
      if (value == nullptr || field.is_repeated()) return false;
      reflection.SetEnum(&message, &field, value);
      return true;
    }
    case pb::FieldDescriptor::CPPTYPE_STRING:
      if (field.type() == pb::FieldDescriptor::TYPE_STRING && !ToNfc(text)) return false;
      field.is_repeated() ? reflection.AddString(&message, &field, std::move(text))
                          : reflection.SetString(&message, &field, std::move(text));
      return true;
    default:
      return false;
  }
}

// `path` is what remains of the field's name below `message`.
absl::Status SetField(pb::Message& message, const std::string& path, FormField& form_field) {
  const pb::Descriptor& type = *message.GetDescriptor();
  const pb::Reflection& reflection = *message.GetReflection();
  const size_t dot = path.find('.');
  const std::string head = path.substr(0, dot);
  const std::string rest = dot == std::string::npos ? "" : path.substr(dot + 1);
  const pb::FieldDescriptor* const field = FindField(type, head);
  if (field == nullptr) {
    for (const char* group : {"input", "thresholds"}) {
      const pb::FieldDescriptor* const inner = type.FindFieldByName(group);
      if (inner != nullptr && FindField(*inner->message_type(), head) != nullptr) {
        return SetField(*reflection.MutableMessage(&message, inner), path, form_field);
      }
    }
    return Error(v1::INVALID_REQUEST, type.name(), " has no field \"", ElideLongWords(head), "\"");
  }
  if (field->is_map() && !rest.empty()) {
    pb::Message& entry = *reflection.AddMessage(&message, field);
    if (SetValue(entry, *field->message_type()->map_key(), rest) &&
        SetValue(entry, *field->message_type()->map_value(), std::move(form_field.value))) {
      return absl::OkStatus();
    }
    return Error(v1::INVALID_REQUEST, head, " must be UTF-8");
  }
  if (field->message_type() != nullptr) {
    const bool is_input = field->message_type() == v1::Input::descriptor();
    if (field->is_repeated() || (rest.empty() && !is_input)) {
      return Error(v1::INVALID_REQUEST, "give the parts of ", form_field.name, " as ",
                   form_field.name, ".NAME, or send JSON");
    }
    return SetField(*reflection.MutableMessage(&message, field), rest.empty() ? "image" : rest,
                    form_field);
  }
  const bool holds_file = field->type() == pb::FieldDescriptor::TYPE_BYTES;
  if (holds_file && reflection.HasField(message, field)) {
    return Error(v1::INVALID_REQUEST, form_field.name,
                 " is given twice; send one file for each call");
  }
  if (holds_file && absl::StartsWithIgnoreCase(form_field.value, "data:")) {
    FS_ASSIGN_OR_RETURN(form_field.value, DecodeBase64(form_field.value, field->name()));
  }
  if (rest.empty() && SetValue(message, *field, std::move(form_field.value)))
    return absl::OkStatus();
  return Error(v1::INVALID_REQUEST, form_field.name, " is not a valid ",
               field->enum_type() != nullptr ? field->enum_type()->name() : field->type_name(),
               field->type() == pb::FieldDescriptor::TYPE_STRING ? "; text must be UTF-8" : "");
}

}  // namespace

absl::Status SetFields(std::vector<FormField> fields, pb::Message& message) {
  for (FormField& field : fields) FS_RETURN_IF_ERROR(SetField(message, field.name, field));
  return absl::OkStatus();
}

}  // namespace facespace

#include "server/http/openapi.h"

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/descriptor.pb.h"
#include "proto/api/wire.h"
#include "server/http/json_api.h"

namespace facespace {
namespace embedded {
// The compiled-in descriptors have no comments, and these do.
std::string_view CommentedProtos();
}  // namespace embedded

namespace {

namespace pb = google::protobuf;
using Json = nlohmann::ordered_json;

template <typename Descriptor>
std::string GetComment(const Descriptor& descriptor) {
  pb::SourceLocation location;
  descriptor.GetSourceLocation(&location);
  return std::string(
      absl::StripAsciiWhitespace(absl::StrReplaceAll(location.leading_comments, {{"\n ", "\n"}})));
}

Json WithComment(Json schema, const std::string& comment) {
  if (comment.empty()) return schema;
  // OpenAPI 3.0 ignores the siblings of "$ref".
  if (schema.contains("$ref")) schema = {{"allOf", Json::array({schema})}};
  schema["description"] = comment;
  return schema;
}

// Collects the schemas of the referenced types, and of the types that those contain.
class SchemaRegistry {
 public:
  template <typename Type>
  Json MakeReference(const Type& type) {
    const std::string name = type.full_name().substr(type.file()->package().size() + 1);
    if (!definitions_.contains(name)) {
      definitions_[name] = nullptr;
      Json schema = WithComment(MakeDefinition(type), GetComment(type));
      definitions_[name] = std::move(schema);
    }
    return {{"$ref", "#/components/schemas/" + name}};
  }

  Json MakeFieldSchema(const pb::FieldDescriptor& field) {
    Json schema;
    if (field.is_map()) {
      schema = {{"type", "object"},
                {"additionalProperties", MakeValueSchema(*field.message_type()->map_value())}};
    } else {
      schema = MakeValueSchema(field);
      if (field.is_repeated()) schema = {{"type", "array"}, {"items", schema}};
    }
    return WithComment(schema, GetComment(field));
  }

  const Json& definitions() const { return definitions_; }

 private:
  Json MakeDefinition(const pb::Descriptor& message) {
    Json properties = Json::object();
    for (int i = 0; i < message.field_count(); ++i) {
      properties[message.field(i)->json_name()] = MakeFieldSchema(*message.field(i));
    }
    return {{"type", "object"}, {"properties", properties}};
  }

  static Json MakeDefinition(const pb::EnumDescriptor& values) {
    Json names = Json::array();
    for (int i = 0; i < values.value_count(); ++i) names.push_back(values.value(i)->name());
    return {{"type", "string"}, {"enum", names}};
  }

  Json MakeValueSchema(const pb::FieldDescriptor& field) {
    switch (field.type()) {
      case pb::FieldDescriptor::TYPE_MESSAGE:
        return MakeReference(*field.message_type());
      case pb::FieldDescriptor::TYPE_ENUM:
        return MakeReference(*field.enum_type());
      case pb::FieldDescriptor::TYPE_BOOL:
        return {{"type", "boolean"}};
      case pb::FieldDescriptor::TYPE_STRING:
        return {{"type", "string"}};
      case pb::FieldDescriptor::TYPE_BYTES:
        return {{"type", "string"}, {"format", "byte"}};
      case pb::FieldDescriptor::TYPE_FLOAT:
      case pb::FieldDescriptor::TYPE_DOUBLE:
        return {{"type", "number"}, {"format", field.type_name()}};
      case pb::FieldDescriptor::TYPE_INT32:
        return {{"type", "integer"}, {"format", "int32"}};
      default:  // Protobuf's JSON writes 64-bit numbers as text.
        return {{"type", "string"}, {"format", field.type_name()}};
    }
  }

  Json definitions_ = Json::object();
};

// The properties of a form for `request`: its files and plain values. Empty if it takes no file.
Json MakeFormProperties(const pb::Descriptor& request, SchemaRegistry& schemas) {
  Json properties = Json::object();
  bool takes_file = false;
  for (int i = 0; i < request.field_count(); ++i) {
    const pb::FieldDescriptor& field = *request.field(i);
    if (field.type() == pb::FieldDescriptor::TYPE_BYTES ||
        (field.message_type() != nullptr && field.message_type()->name() == "Input")) {
      takes_file = true;
      properties[field.name() == "input" ? "image" : field.json_name()] = {{"type", "string"},
                                                                           {"format", "binary"}};
    } else if (field.message_type() == nullptr) {
      properties[field.json_name()] = schemas.MakeFieldSchema(field);
    }
  }
  return takes_file ? properties : Json::object();
}

Json MakeOperation(const pb::MethodDescriptor& method, SchemaRegistry& schemas) {
  Json operation = {{"operationId", method.name()}, {"description", GetComment(method)}};
  Json& content = operation["requestBody"]["content"];
  content[kJsonType]["schema"] = schemas.MakeReference(*method.input_type());
  if (const Json form = MakeFormProperties(*method.input_type(), schemas); !form.empty()) {
    content["multipart/form-data"]["schema"] = {{"type", "object"}, {"properties", form}};
  }
  if (!GetFileFieldName(*method.input_type()).empty()) {
    content["application/octet-stream"]["schema"] = {{"type", "string"}, {"format", "binary"}};
  }
  Json& responses = operation["responses"];
  responses["200"]["description"] = "Success.";
  responses["200"]["content"][kJsonType]["schema"] = schemas.MakeReference(*method.output_type());
  responses["default"]["$ref"] = "#/components/responses/Error";
  return operation;
}

Json MakeErrorSchema(const pb::DescriptorPool& pool, SchemaRegistry& schemas) {
  const Json text = {{"type", "string"}};
  const Json reason = schemas.MakeReference(*pool.FindEnumTypeByName("facespace.v1.ErrorReason"));
  const Json error = {{"type", "object"},
                      {"properties", {{"status", text}, {"reason", reason}, {"message", text}}}};
  Json response = {{"description", "The call failed. The message names the cause."}};
  response["content"][kJsonType]["schema"] = {{"type", "object"},
                                              {"properties", {{"error", error}}}};
  return response;
}

std::string BuildOpenApiDocument() {
  pb::FileDescriptorSet files;
  files.ParseFromString(std::string(embedded::CommentedProtos()));
  pb::DescriptorPool pool;
  for (const pb::FileDescriptorProto& file : files.file()) pool.BuildFile(file);
  const pb::ServiceDescriptor& service = *pool.FindServiceByName(GetApiDescriptor().full_name());

  Json file = {{"openapi", "3.0.3"}};
  file["info"] = {
      {"title", "facespace"}, {"version", FACESPACE_VERSION}, {"description", GetComment(service)}};
  file["security"][0]["key"] = Json::array();
  SchemaRegistry schemas;
  for (int i = 0; i < service.method_count(); ++i) {
    const pb::MethodDescriptor& method = *service.method(i);
    if (IsServedAsJson(method)) {
      file["paths"]["/v1/" + method.name()]["post"] = MakeOperation(method, schemas);
    }
  }
  Json& components = file["components"];
  components["securitySchemes"]["key"] = {{"type", "http"}, {"scheme", "bearer"}};
  components["responses"]["Error"] = MakeErrorSchema(pool, schemas);
  components["schemas"] = schemas.definitions();
  return file.dump(2) + '\n';
}

}  // namespace

const std::string& GetOpenApiDocument() {
  static const std::string kFile = BuildOpenApiDocument();
  return kFile;
}

}  // namespace facespace

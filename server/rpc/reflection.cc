#include "server/rpc/reflection.h"

#include <grpcpp/support/status_code_enum.h>

#include <set>

#include "facespace/v1/error_details.pb.h"
#include "google/protobuf/descriptor.pb.h"
#include "grpc/health/v1/health.pb.h"
#include "grpc/reflection/v1alpha/reflection.pb.h"
#include "proto/api/wire.h"

namespace facespace {
namespace {

namespace reflection = grpc::reflection::v1alpha;
using google::protobuf::FileDescriptor;

void AddWithImports(const FileDescriptor& file, std::set<const FileDescriptor*>& added,
                    reflection::FileDescriptorResponse& response) {
  if (!added.insert(&file).second) return;
  google::protobuf::FileDescriptorProto proto;
  file.CopyTo(&proto);
  file.CopyJsonNameTo(&proto);
  response.add_file_descriptor_proto(proto.SerializeAsString());
  for (int i = 0; i < file.dependency_count(); ++i) {
    AddWithImports(*file.dependency(i), added, response);
  }
}

// Errors carry a google.rpc.ErrorInfo, which clients such as grpcurl look up here in order to print
// it. The program does not compile that message, so this pool adds it to the generated one.
const google::protobuf::DescriptorPool& GetReflectionPool() {
  static const auto* const kPool = [] {
    google::protobuf::FileDescriptorProto file;
    file.set_name("google/rpc/error_details.proto");
    file.set_package("google.rpc");
    file.set_syntax("proto3");
    v1::RpcErrorInfo::descriptor()->CopyTo(file.add_message_type());
    file.mutable_message_type(0)->set_name("ErrorInfo");
    auto* const pool =
        new google::protobuf::DescriptorPool(google::protobuf::DescriptorPool::generated_pool());
    pool->BuildFile(file);
    return pool;
  }();
  return *kPool;
}

absl::StatusOr<reflection::ServerReflectionResponse> Reflect(
    const Context& /*context*/, const reflection::ServerReflectionRequest& request) {
  reflection::ServerReflectionResponse response;
  response.set_valid_host(request.host());
  *response.mutable_original_request() = request;
  if (request.has_list_services()) {
    const auto* const health =
        grpc::health::v1::HealthCheckRequest::descriptor()->file()->service(0);
    for (const auto* service : {&GetApiDescriptor(), health}) {
      response.mutable_list_services_response()->add_service()->set_name(service->full_name());
    }
    return response;
  }
  const auto& pool = GetReflectionPool();
  const FileDescriptor* const file =
      request.has_file_by_filename()
          ? pool.FindFileByName(request.file_by_filename())
          : pool.FindFileContainingSymbol(request.file_containing_symbol());
  if (file != nullptr) {
    std::set<const FileDescriptor*> added;
    AddWithImports(*file, added, *response.mutable_file_descriptor_response());
  } else {
    response.mutable_error_response()->set_error_code(grpc::NOT_FOUND);
    response.mutable_error_response()->set_error_message("there is no such file or symbol");
  }
  return response;
}

}  // namespace

const MethodSpec* FindReflectionMethod(std::string_view path) {
  static const MethodSpec kMethod = MakeMethodSpec<reflection::ServerReflectionRequest>(
      reflection::ServerReflectionRequest::descriptor()->file()->service(0)->method(0),
      {v1::ROLE_RECOGNISE}, WorkerPoolKind::kInline, [] { return Reflect; });
  // The two versions have the same messages.
  const bool is_reflection =
      path == "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo" ||
      path == "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
  return is_reflection ? &kMethod : nullptr;
}

}  // namespace facespace

// The gRPC channel behind a client, for programs that make their own calls.

#ifndef FACESPACE_CLIENT_CHANNEL_H_
#define FACESPACE_CLIENT_CHANNEL_H_

#include <grpcpp/channel.h>

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "client/options.h"

namespace facespace {

// Each channel has its own connection, which opens at the first call.
std::shared_ptr<grpc::Channel> OpenChannel(const ClientOptions& options);

// The path of a method such as "Identify".
std::string GetMethodPath(std::string_view method);

// Converts `status`, attaching the server's ErrorReason or else one derived from the status code.
absl::Status ConvertGrpcStatus(const grpc::Status& status, const ClientOptions& options);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CHANNEL_H_

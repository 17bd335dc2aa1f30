// The generated gRPC stub of the service, addressed by method name. Internal to the client library.

#ifndef FACESPACE_CLIENT_SERVICE_STUB_H_
#define FACESPACE_CLIENT_SERVICE_STUB_H_

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <string_view>

#include "google/protobuf/message.h"

namespace facespace {

// A started call of any method type, with the semantics of grpc::ClientReaderWriter.
class StubStream {
 public:
  virtual ~StubStream() = default;

  virtual bool Write(const google::protobuf::Message& request) = 0;
  virtual bool Read(google::protobuf::Message& response) = 0;
  virtual void WritesDone() {}
  virtual grpc::Status Finish() = 0;
};

// Thread-safe. An unknown `method` fails with UNIMPLEMENTED. A request or response that is not of
// the method's type throws std::bad_cast.
class ServiceStub {
 public:
  explicit ServiceStub(const std::shared_ptr<grpc::Channel>& channel);
  ~ServiceStub();

  // Sends one request and waits for the call to end. Of a stream, `response` is the last message.
  grpc::Status Call(std::string_view method, grpc::ClientContext& context,
                    const google::protobuf::Message& request,
                    google::protobuf::Message& response) const;

  // Does not block: the call starts with the first Write. `context` must outlive the result.
  std::unique_ptr<StubStream> Open(std::string_view method, grpc::ClientContext& context) const;

 private:
  struct Impl;
  const std::unique_ptr<Impl> impl_;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_SERVICE_STUB_H_

// Calls a method by name, adding the key, deadlines and retries. Client is the typed interface to
// it.

#ifndef FACESPACE_CLIENT_LINK_H_
#define FACESPACE_CLIENT_LINK_H_

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "client/options.h"
#include "google/protobuf/message.h"

namespace facespace {

class ServiceStub;

// One thread may write while another reads. Destroying it cancels the call.
class UntypedStream {
 public:
  virtual ~UntypedStream() = default;

  // Both return false once the call has ended or timed out.
  virtual bool Write(const google::protobuf::Message& request) = 0;
  virtual bool Read(google::protobuf::Message& response) = 0;

  // Half-closes the stream: no further request follows.
  virtual void Close() = 0;

  // Returns the call's status. Call it once, after Read has returned false.
  virtual absl::Status Finish() = 0;
};

// Thread-safe.
class Link {
 public:
  explicit Link(ClientOptions options);
  ~Link();

  // Sends one request and receives one response, also on a streaming method. Retries after
  // OVERLOADED and RATE_LIMITED, and after a lost connection if the request is idempotent. Fills in
  // an empty `request_id` to make it so.
  absl::Status Call(std::string_view method, const google::protobuf::Message& request,
                    google::protobuf::Message& response) const;

  std::unique_ptr<UntypedStream> Open(std::string_view method) const;

 private:
  const ClientOptions options_;
  const std::unique_ptr<ServiceStub> stub_;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LINK_H_

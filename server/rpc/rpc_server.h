// The gRPC listener.

#ifndef FACESPACE_SERVER_RPC_RPC_SERVER_H_
#define FACESPACE_SERVER_RPC_RPC_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/dispatch/dispatcher.h"
#include "server/dispatch/endpoint.h"

namespace facespace {

class RpcServer {
 public:
  // Fails with IN_USE.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(Dispatcher& dispatcher,
                                                          const Endpoint& endpoint,
                                                          const TlsFiles& tls, int thread_count);
  RpcServer();
  // The dispatcher must have been stopped. Waits as Dispatcher::WaitForOpenCalls does, then cancels
  // the remaining calls.
  ~RpcServer();

  int port() const { return port_; }

  // Sets the status of the gRPC health service.
  void SetServing(bool is_serving);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
  int port_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_RPC_RPC_SERVER_H_

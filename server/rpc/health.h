// grpc.health.v1.Health. gRPC's own implementation starts threads that poll the connections, and
// handing each request from them to ours would slow every call.

#ifndef FACESPACE_SERVER_RPC_HEALTH_H_
#define FACESPACE_SERVER_RPC_HEALTH_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "server/dispatch/method_spec.h"

namespace facespace {

// The whole server and facespace.v1.FaceSpace share one status. Thread-safe.
class HealthService {
 public:
  HealthService();

  // Returns Check or Watch by its request path, or null.
  const MethodSpec* FindMethod(std::string_view path) const;

  void SetServing(bool is_serving);

  // Sends NOT_SERVING to the watchers and ends their calls.
  void Stop();

 private:
  std::shared_ptr<StreamSignal> AddWatcher();
  void NotifyWatchers();

  std::atomic<bool> is_serving_ = true;
  std::atomic<bool> is_stopped_ = false;
  std::mutex mutex_;
  std::vector<std::weak_ptr<StreamSignal>> watchers_;
  MethodSpec check_method_;
  MethodSpec watch_method_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_RPC_HEALTH_H_

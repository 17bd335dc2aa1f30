// Batches the searches of concurrent calls, so that they share one pass over the model and gallery.

#ifndef FACESPACE_SERVER_DISPATCH_SEARCH_BATCHER_H_
#define FACESPACE_SERVER_DISPATCH_SEARCH_BATCHER_H_

#include <chrono>
#include <functional>
#include <vector>

#include "absl/status/status.h"

namespace facespace {

class Metrics;

namespace app {
struct Identification;
}  // namespace app

// Queues searches until Flush, which runs them as one batch. The owning thread keeps taking work
// that is already runnable while WantsMore is true, and flushes before it blocks. Not thread-safe.
class SearchBatcher {
 public:
  using Callback = std::function<void(const absl::Status&)>;

  explicit SearchBatcher(Metrics& metrics) : metrics_(metrics) {}

  // `identification` must stay valid until `on_searched` is called.
  void Add(app::Identification& identification, Callback on_searched);

  // Whether the batch has been started and is below its size and age limits.
  bool WantsMore() const;

  // Fills in the decisions of the queued searches, then calls their callbacks.
  void Flush();

 private:
  Metrics& metrics_;
  std::vector<app::Identification*> searches_;
  std::vector<Callback> callbacks_;
  std::chrono::steady_clock::time_point first_add_time_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_SEARCH_BATCHER_H_

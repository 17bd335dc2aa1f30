#include "server/dispatch/search_batcher.h"

#include <utility>

#include "server/app/identify.h"
#include "server/dispatch/exception_boundary.h"

namespace facespace {
namespace {

constexpr size_t kMaxBatchedSearches = 32;

// The longest that a search is delayed while other calls are prepared.
constexpr std::chrono::milliseconds kMaxBatchingDelay(2);

}  // namespace

void SearchBatcher::Add(app::Identification& identification, Callback on_searched) {
  if (searches_.empty()) first_add_time_ = std::chrono::steady_clock::now();
  searches_.push_back(&identification);
  callbacks_.push_back(std::move(on_searched));
}

bool SearchBatcher::WantsMore() const {
  return !searches_.empty() && searches_.size() < kMaxBatchedSearches &&
         std::chrono::steady_clock::now() - first_add_time_ < kMaxBatchingDelay;
}

void SearchBatcher::Flush() {
  if (searches_.empty()) return;
  const absl::Status status = CatchExceptions([this] {
    app::RunSearchBatch(metrics_, searches_);
    return absl::OkStatus();
  });
  searches_.clear();
  for (const Callback& callback : std::exchange(callbacks_, {})) callback(status);
}

}  // namespace facespace

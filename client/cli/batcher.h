// Sends requests in batches, and prints their results in order.

#ifndef FACESPACE_CLIENT_CLI_BATCHER_H_
#define FACESPACE_CLIENT_CLI_BATCHER_H_

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/session.h"
#include "core/base/parallel.h"

namespace facespace {

template <typename Request, typename Response>
class Batcher {
 public:
  using Results = std::vector<absl::StatusOr<Response>>;
  // Fails only for an error that affects every request, such as an invalid key.
  using Send = std::function<absl::StatusOr<Results>(std::span<Request>)>;
  using PrintResult = std::function<void(const std::string& label, const Response&)>;

  // `total` is for the progress bar, and 0 if it is not known.
  Batcher(Session& session, size_t total, size_t batch_items, Send send, PrintResult print)
      : session_(session),
        total_(total),
        batch_items_(batch_items),
        send_(std::move(send)),
        print_(std::move(print)) {}

  // If `request` is an error, it is reported in order with the other results.
  absl::Status Add(std::string label, absl::StatusOr<Request> request) {
    const size_t bytes = request.ok() ? request->ByteSizeLong() : 0;
    if (bytes_ + bytes > kBatchBytes) FS_RETURN_IF_ERROR(Flush());
    bytes_ += bytes;
    items_.emplace_back(std::move(label), request.status());
    if (request.ok()) requests_.push_back(*std::move(request));
    return items_.size() < batch_items_ ? absl::OkStatus() : Flush();
  }

  absl::Status Flush() {
    const absl::StatusOr<Results> results = requests_.empty() ? Results() : send_(requests_);
    FS_RETURN_IF_ERROR(results.status());
    auto next_result = results->begin();
    for (const auto& [label, status] : items_) {
      const absl::StatusOr<Response>& result = status.ok() ? *next_result++ : status;
      result.ok() ? print_(label, *result) : session_.ReportFailure(label, result.status());
    }
    done_ += items_.size();
    if (done_ < total_) session_.progress.Update("images", done_, total_);
    items_.clear();
    requests_.clear();
    bytes_ = 0;
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kBatchBytes = size_t{16} << 20;

  Session& session_;
  const size_t total_;
  const size_t batch_items_;
  const Send send_;
  const PrintResult print_;
  std::vector<std::pair<std::string, absl::Status>> items_;
  std::vector<Request> requests_;  // Of the items that are OK.
  size_t bytes_ = 0;
  size_t done_ = 0;
};

inline constexpr size_t kImagesPerBatch = 256;

// Whether every later request would fail with `status` too.
inline bool IsFatalError(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) ||
         absl::IsUnavailable(status) || GetErrorReason(status) == v1::DISK_FULL;
}

// Sends each batch as one message.
template <typename Request, typename Response, typename Batch, typename BatchResponse>
typename Batcher<Request, Response>::Send MakeBatchSender(const Rpc<Batch, BatchResponse>& rpc) {
  using Results = typename Batcher<Request, Response>::Results;
  return [&rpc](std::span<Request> requests) -> absl::StatusOr<Results> {
    Batch batch;
    for (Request& request : requests) *batch.add_items() = std::move(request);
    FS_ASSIGN_OR_RETURN(BatchResponse response, rpc(batch));
    if (response.items_size() != batch.items_size())
      return absl::InternalError("items are missing");
    Results results;
    for (auto& item : *response.mutable_items()) {
      if (item.has_error()) {
        results.push_back(MakeError(item.error().reason(), item.error().message()));
      } else {
        results.push_back(std::move(*item.mutable_response()));
      }
    }
    return results;
  };
}

// Sends the requests of each batch as concurrent calls.
template <typename Request, typename Response>
typename Batcher<Request, Response>::Send MakeParallelSender(const Rpc<Request, Response>& rpc) {
  using Results = typename Batcher<Request, Response>::Results;
  return [&rpc](std::span<Request> requests) -> absl::StatusOr<Results> {
    constexpr int kMaxConcurrentCalls = 8;
    Results results(requests.size());
    results[0] = rpc(requests[0]);
    if (IsFatalError(results[0].status())) return results[0].status();
    const auto call = [&](size_t i) { results[i + 1] = rpc(requests[i + 1]); };
    ParallelFor(requests.size() - 1, call, kMaxConcurrentCalls);
    return results;
  };
}

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_BATCHER_H_

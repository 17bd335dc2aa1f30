// EnrollStream and IdentifyStream. The items of a batch run in parallel and share one transaction.

#include <algorithm>

#include "proto/api/wire.h"
#include "server/app/handlers.h"
#include "server/app/identify.h"
#include "server/app/limits.h"
#include "server/app/names.h"

namespace facespace::app {
namespace {

// A shard is the range of items that one thread takes at a time.
constexpr int kMaxShardItems = 256;

// A shard's items share one gallery scan, until their crops reach this size.
constexpr size_t kMaxCropBytesPerSearch = size_t{8} << 20;

template <typename ItemResponse>
using ItemResults = std::vector<absl::StatusOr<PendingWrite<ItemResponse>>>;

// The failures that end the whole batch, not one item. Each persists once it has occurred.
absl::Status CheckBatchMayContinue(const Context& context) {
  FS_RETURN_IF_ERROR(context.cancellation.Check());
  return context.response_budget.status();
}

// Calls `run_shard(begin, end)` for ranges that cover `item_count` items.
absl::Status RunShards(const Context& context, int item_count,
                       const std::function<void(int begin, int end)>& run_shard) {
  const int thread_count = context.services.thread_count;
  const int shard_items =
      std::clamp((item_count + thread_count - 1) / thread_count, 1, kMaxShardItems);
  const int shard_count = (item_count + shard_items - 1) / shard_items;
  FS_RETURN_IF_ERROR(context.parallel_for(shard_count, [&](size_t shard) {
    const int begin = static_cast<int>(shard) * shard_items;
    run_shard(begin, std::min(begin + shard_items, item_count));
  }));
  return CheckBatchMayContinue(context);
}

template <typename ItemResponse, typename Response>
absl::Status WriteItems(Transaction& transaction, ItemResults<ItemResponse>& results,
                        bool all_or_nothing, Response& response) {
  for (int i = 0; i < response.items_size(); ++i) {
    if (!results[i].ok() || !results[i]->write) continue;
    auto& item = *response.mutable_items(i);
    const size_t changes_before = transaction.change_count();
    const absl::Status status = results[i]->write(transaction, *item.mutable_response());
    if (status.ok()) continue;
    if (all_or_nothing || transaction.change_count() != changes_before) {
      return Annotate(status, Cat("item ", i + 1));
    }
    // The error replaces the item's response, so a rerun of the transaction must skip the item.
    results[i] = status;
    *item.mutable_error() = ToItemError(status);
  }
  return absl::OkStatus();
}

template <typename Response, typename ItemResponse>
absl::StatusOr<PendingWrite<Response>> MergeResults(ItemResults<ItemResponse> results,
                                                    bool all_or_nothing) {
  PendingWrite<Response> batch;
  bool has_write = false;
  for (absl::StatusOr<PendingWrite<ItemResponse>>& result : results) {
    auto& item = *batch.response.add_items();
    if (result.ok()) {
      *item.mutable_response() = std::move(result->response);
      has_write = has_write || result->write != nullptr;
    } else if (all_or_nothing) {
      return Annotate(result.status(), Cat("item ", batch.response.items_size()));
    } else {
      *item.mutable_error() = ToItemError(result.status());
    }
  }
  if (!has_write) return batch;
  batch.write = [results = std::move(results), all_or_nothing](Transaction& transaction,
                                                               Response& response) mutable {
    return WriteItems(transaction, results, all_or_nothing, response);
  };
  return batch;
}

size_t CountCropBytes(const Identification& identification) {
  size_t bytes = 0;
  for (const ProbeFace& probe : identification.probes) {
    if (probe.face) bytes += facespace::CountCropBytes(probe.face->crop);
  }
  return bytes;
}

// Identifies items from `begin` with one search. Returns the index of the first item left over.
int IdentifyItems(const Context& context, const v1::IdentifyBatch& request, int begin, int end,
                  int first_learning_item, ItemResults<v1::IdentifyResponse>& results) {
  std::vector<absl::StatusOr<Identification>> prepared;
  prepared.reserve(end - begin);  // Keeps the pointers in `searches` valid.
  std::vector<Identification*> searches;
  size_t crop_bytes = 0;
  for (int i = begin; i < end && crop_bytes < kMaxCropBytesPerSearch; ++i) {
    if (!CheckBatchMayContinue(context).ok()) return end;
    if (!prepared.emplace_back(PrepareIdentify(context, request.items(i))).ok()) continue;
    searches.push_back(&*prepared.back());
    crop_bytes += CountCropBytes(*prepared.back());
  }
  RunSearchBatch(context.services.metrics, searches);
  int index = begin;
  for (absl::StatusOr<Identification>& identification : prepared) {
    if (identification.ok()) {
      results[index] = AnswerIdentify(context, *identification,
                                      {request.items(index).learn(), index > first_learning_item});
    } else {
      results[index] = identification.status();
    }
    ++index;
  }
  return index;
}

}  // namespace

absl::StatusOr<PendingWrite<v1::EnrollBatchResponse>> EnrollStream(const Context& context,
                                                                   const v1::EnrollBatch& request) {
  FS_RETURN_IF_ERROR(CheckLimit(request.items_size(), kMaxBatchItems, "items in a batch"));
  ItemResults<v1::EnrollResponse> results(request.items_size());
  FS_RETURN_IF_ERROR(RunShards(context, request.items_size(), [&](int begin, int end) {
    for (int i = begin; i < end && CheckBatchMayContinue(context).ok(); ++i) {
      results[i] = Enroll(context, request.items(i));
    }
  }));
  return MergeResults<v1::EnrollBatchResponse>(std::move(results), request.all_or_nothing());
}

absl::StatusOr<PendingWrite<v1::IdentifyBatchResponse>> IdentifyStream(
    const Context& context, const v1::IdentifyBatch& request) {
  FS_RETURN_IF_ERROR(CheckLimit(request.items_size(), kMaxBatchItems, "items in a batch"));
  size_t candidates = 0;
  for (const v1::IdentifyRequest& item : request.items()) candidates += std::max(item.top_k(), 0);
  FS_RETURN_IF_ERROR(CheckLimit(candidates, kMaxCandidates, "candidates in a batch"));
  const auto first_learning_item = static_cast<int>(
      std::ranges::find_if(request.items(), &v1::IdentifyRequest::learn) - request.items().begin());
  ItemResults<v1::IdentifyResponse> results(request.items_size());
  FS_RETURN_IF_ERROR(RunShards(context, request.items_size(), [&](int begin, int end) {
    while (begin < end)
      begin = IdentifyItems(context, request, begin, end, first_learning_item, results);
  }));
  return MergeResults<v1::IdentifyBatchResponse>(std::move(results), /*all_or_nothing=*/false);
}

}  // namespace facespace::app

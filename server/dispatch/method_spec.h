// Describes one RPC to the dispatcher, with its handler's message types erased.

#ifndef FACESPACE_SERVER_DISPATCH_METHOD_SPEC_H_
#define FACESPACE_SERVER_DISPATCH_METHOD_SPEC_H_

#include <functional>
#include <memory>
#include <utility>
#include <variant>

#include "google/protobuf/message.h"
#include "proto/errors.h"
#include "server/app/result.h"
#include "server/dispatch/scheduler.h"

namespace facespace {

using Message = google::protobuf::Message;
using MessagePtr = std::unique_ptr<Message>;

// A plain response is a PendingWrite with no write.
using HandlerResult =
    std::variant<PendingWrite<MessagePtr>, PendingSearch<MessagePtr>, ResponseStream<MessagePtr>>;
using ErasedHandler = std::function<absl::StatusOr<HandlerResult>(const Context&, Message&)>;

struct AccessRule {
  v1::Role role = v1::ROLE_ADMIN;
  bool needs_all_galleries = false;  // Refuses a key that is limited to galleries.
  // If false, the call has no principal, and is served inline even while the server stops.
  bool needs_key = true;
};

struct MethodSpec {
  const std::string& name() const { return descriptor->name(); }
  bool is_stream() const { return descriptor->server_streaming(); }

  const google::protobuf::MethodDescriptor* descriptor;
  AccessRule access;
  WorkerPoolKind pool;
  const Message* request_prototype;
  std::function<ErasedHandler()> make_handler;  // Called once for each call.
  // Moves a costly request from the method's `pool` to a slower one.
  WorkerPoolKind (*select_pool)(WorkerPoolKind pool, const Snapshot&, const Message&) = nullptr;
  // For a batch, whose items each count against the key's rate.
  int (*count_items)(const Message&) = nullptr;
  bool drops_stale_requests = false;  // Of the stream's waiting messages, only the newest is kept.
  bool is_poll = false;               // Charged with RateLimiter::ChargePoll.
  // Whether the request makes the handler queue writes to the event log, up to its destruction.
  bool (*records_events)(const Message&) = nullptr;
};

template <typename Response>
PendingWrite<MessagePtr> EraseType(Response response) {
  return {.response = std::make_unique<Response>(std::move(response))};
}

template <typename Response>
PendingWrite<MessagePtr> EraseType(PendingWrite<Response> pending) {
  PendingWrite<MessagePtr> erased = EraseType(std::move(pending.response));
  if (pending.write) {
    erased.write = [write = std::move(pending.write)](Transaction& transaction,
                                                      MessagePtr& response) {
      return write(transaction, static_cast<Response&>(*response));
    };
  }
  return erased;
}

template <typename Response>
PendingSearch<MessagePtr> EraseType(PendingSearch<Response> pending) {
  return {std::move(pending.identification), pending.is_worth_batching,
          [finish = std::move(pending.finish)](const Context& context, app::Identification& search)
              -> absl::StatusOr<PendingWrite<MessagePtr>> {
            FS_ASSIGN_OR_RETURN(PendingWrite<Response> result, finish(context, search));
            return EraseType(std::move(result));
          }};
}

template <typename Response>
ResponseStream<MessagePtr> EraseType(ResponseStream<Response> stream) {
  return {[next = std::move(stream.next)](
              const Context& context) -> absl::StatusOr<StreamItem<MessagePtr>> {
            FS_ASSIGN_OR_RETURN(StreamItem<Response> item, next(context));
            StreamItem<MessagePtr> erased{.is_last = item.is_last};
            if (item.response) erased.response = EraseType(*std::move(item.response)).response;
            return erased;
          },
          std::move(stream.signal)};
}

// `make_handler()` returns a callable with the signature of an app::Handler for `Request`. It may
// also take the request by mutable reference, to move data out of it.
template <typename Request, typename HandlerFactory>
MethodSpec MakeMethodSpec(const google::protobuf::MethodDescriptor* descriptor, AccessRule access,
                          WorkerPoolKind pool, const HandlerFactory& make_handler) {
  return {descriptor, access, pool, &Request::default_instance(),
          [make_handler]() -> ErasedHandler {
            return [handler = make_handler()](const Context& context,
                                              Message& request) -> absl::StatusOr<HandlerResult> {
              FS_ASSIGN_OR_RETURN(auto result, handler(context, static_cast<Request&>(request)));
              return HandlerResult(EraseType(std::move(result)));
            };
          }};
}

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_METHOD_SPEC_H_

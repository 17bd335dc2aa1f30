// The life of a call, with handlers that the tests supply.

#include "server/dispatch/call.h"

#include <gmock/gmock.h>

#include <deque>
#include <future>
#include <stdexcept>

#include "core/stock/stock_model.h"
#include "proto/api/wire.h"
#include "server/dispatch/method_table.h"
#include "server/state/open.h"
#include "tests/service/messages.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;
using Result = std::shared_future<absl::Status>;
using Response = v1::GetStatusResponse;

constexpr char kAdminKey[] = "the admin key";

// A method with the name and request of GetStatus. `handler` takes the context alone.
template <typename Handler>
MethodSpec MakeTestMethod(WorkerPoolKind pool, const Handler& handler) {
  using ResultType = decltype(handler(std::declval<const Context&>()));
  return MakeMethodSpec<v1::GetStatusRequest>(
      FindMethodSpec("GetStatus")->descriptor, {v1::ROLE_RECOGNISE}, pool, [handler] {
        return [handler](const Context& context, const Message&) -> ResultType {
          return handler(context);
        };
      });
}

bool IsReady(const Result& result, milliseconds timeout = {}) {
  return result.wait_for(timeout) == std::future_status::ready;
}

absl::Status GetImmediateResult(const Result& result) {
  return IsReady(result) ? result.get() : absl::UnknownError("the call has not finished");
}

class CallTest : public testing::Test {
 protected:
  void TearDown() override { UnblockAndCountSuccesses(); }

  Call::Callback MakeCallback() {
    const auto promise = std::make_shared<std::promise<absl::Status>>();
    results_.push_back(promise->get_future());
    return [promise](const absl::Status& status) { promise->set_value(status); };
  }

  Result Send(const MethodSpec& method, CallOptions options = {kAdminKey}, size_t bytes = 0,
              const std::string& request_text = "") {
    Call& call = calls_.emplace_back(dispatcher_, method, std::move(options));
    ValueOrThrow(call.Admit());
    return SendMessage(call, bytes, request_text);
  }

  Result SendMessage(Call& call, size_t bytes = 0, const std::string& request_text = "") {
    const auto parse = [request_text](Message& request) {
      EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(request_text, &request));
      return absl::OkStatus();
    };
    call.Handle(bytes, parse, MakeCallback());
    return results_.back();
  }

  // Returns once the handler is running, and so occupies its key's only thread of the pool.
  void StartBlockedCall(const std::string& key = kAdminKey) {
    const int count = handled_count_;
    Send(blocking_method_, {key});
    while (handled_count_ == count) std::this_thread::yield();
  }

  size_t UnblockAndCountSuccesses() {
    gate_.reset();
    return std::ranges::count_if(results_, [](const Result& result) { return result.get().ok(); });
  }

  v1::CreateKeyResponse CreateKey(const std::string& fields = "") {
    ValueOrThrow(Send(*FindMethodSpec("CreateKey"), {kAdminKey}, 0,
                      "name: 'k' role: ROLE_RECOGNISE " + fields)
                     .get());
    return static_cast<const v1::CreateKeyResponse&>(*calls_.back().response());
  }

  void RevokeKey(int64_t key_id) {
    ValueOrThrow(Send(*FindMethodSpec("RevokeKey"), {kAdminKey}, 0, Cat("key_id: ", key_id)).get());
  }

  TempDir directory_;
  std::unique_ptr<State> state_ = ValueOrThrow(
      OpenState({.data_directory = directory_ / "data", .fallback_model = StockModelBytes()}));
  Dispatcher dispatcher_{*state_, {.admin_key = kAdminKey, .available_memory_bytes = 1000 << 20}};
  std::optional<std::promise<void>> gate_{std::in_place};
  std::shared_future<void> gate_opened_ = gate_->get_future();
  std::atomic<int> handled_count_ = 0;
  const MethodSpec& inline_method_ = *FindMethodSpec("GetStatus");
  const MethodSpec blocking_method_ =
      MakeTestMethod(WorkerPoolKind::kLarge, [this](const Context&) -> absl::StatusOr<Response> {
        ++handled_count_;
        gate_opened_.wait();
        return Response();
      });
  const MethodSpec polling_method_ = MakeTestMethod(
      WorkerPoolKind::kBulk, [this](const Context& context) -> absl::StatusOr<Response> {
        ++handled_count_;
        while (context.cancellation.Check().ok()) std::this_thread::sleep_for(milliseconds(1));
        return context.cancellation.Check();
      });
  std::deque<MethodSpec> methods_;
  std::deque<Call> calls_;
  std::vector<Result> results_;
};

TEST_F(CallTest, AFullQueueRefusesItsKeyAndNoOther) {
  const std::string other_key = CreateKey().key();
  StartBlockedCall();
  for (size_t i = 0; i < WorkerPool::kQueueCapacity / 2; ++i) Send(blocking_method_);
  EXPECT_TRUE(
      FailsWith(GetImmediateResult(Send(blocking_method_)), v1::OVERLOADED, "queue is full"));
  ValueOrThrow(GetImmediateResult(Send(inline_method_)));
  StartBlockedCall(other_key);
  EXPECT_EQ(UnblockAndCountSuccesses(), WorkerPool::kQueueCapacity / 2 + 4);
}

TEST_F(CallTest, QueuedBytesAreBoundedAndReleased) {
  // The budget is 150 MiB, and a key stops at about half.
  for (int i = 0; i < 5; ++i) Send(blocking_method_, {kAdminKey}, 15 << 20);
  EXPECT_TRUE(FailsWith(GetImmediateResult(Send(blocking_method_, {kAdminKey}, 15 << 20)),
                        v1::OVERLOADED, "memory for requests"));
  ValueOrThrow(GetImmediateResult(Send(inline_method_, {kAdminKey}, 100'000)));
  EXPECT_EQ(UnblockAndCountSuccesses(), 6);
  EXPECT_EQ(dispatcher_.scheduler().request_memory().used_bytes(), 0);
  ValueOrThrow(Send(blocking_method_, {kAdminKey}, 100 << 20).get());
}

TEST_F(CallTest, OpenCallsAreBoundedForEachKey) {
  const std::string key = CreateKey().key();
  for (int i = 0; i < AdmissionController::kMaxCallsPerKey; ++i) Send(inline_method_, {key});
  EXPECT_TRUE(FailsWith(Call(dispatcher_, inline_method_, {key}).Admit(), v1::OVERLOADED, "8192"));
  ValueOrThrow(Call(dispatcher_, inline_method_, {kAdminKey}).Admit());
  calls_.pop_back();
  ValueOrThrow(GetImmediateResult(Send(inline_method_, {key})));
}

TEST_F(CallTest, GreedyKeysLeaveStreamsForOthers) {
  const MethodSpec& track = *FindMethodSpec("Track");
  std::vector<int> stream_counts;
  for (int i = 0; i < 6; ++i) {
    const std::string key = CreateKey().key();
    int& count = stream_counts.emplace_back();
    while (calls_.emplace_back(dispatcher_, track, CallOptions{key}).Admit().ok()) ++count;
  }
  EXPECT_THAT(stream_counts, testing::ElementsAre(256, 256, 256, 128, 64, 32));
  for (int i = 0; i < AdmissionController::kMaxStreamsPerKey; ++i) {
    ValueOrThrow(calls_.emplace_back(dispatcher_, track, CallOptions{kAdminKey}).Admit());
  }
}

TEST_F(CallTest, RefusedCallsAreNotCounted) {
  for (int i = 0; i < 300; ++i) {
    Call& call = calls_.emplace_back(dispatcher_, *FindMethodSpec("Track"),
                                     CallOptions{i % 2 ? "wrong" : ""});
    EXPECT_TRUE(FailsWith(call.Admit(), i % 2 ? v1::KEY_INVALID : v1::KEY_MISSING));
  }
  ValueOrThrow(Send(*FindMethodSpec("GetMetrics")).get());
  EXPECT_THAT(static_cast<const v1::GetMetricsResponse&>(*calls_.back().response()).text(),
              testing::HasSubstr("\nfacespace_open_calls 1\n"));
}

TEST_F(CallTest, AQueuedRequestIsDroppedAtItsDeadline) {
  StartBlockedCall();
  const Deadline deadline = steady_clock::now() + milliseconds(20);
  const Result late = Send(blocking_method_, {.api_key = kAdminKey, .start_deadline = deadline});
  std::this_thread::sleep_until(deadline + milliseconds(1));
  UnblockAndCountSuccesses();
  EXPECT_TRUE(FailsWith(late.get(), v1::DEADLINE_PASSED));
  EXPECT_EQ(handled_count_, 1);
}

TEST_F(CallTest, AQueuedRequestIsDroppedIfItsKeyIsRevoked) {
  const v1::CreateKeyResponse key = CreateKey();
  StartBlockedCall(key.key());
  const Result queued = Send(blocking_method_, {key.key()});
  RevokeKey(key.key_id());
  UnblockAndCountSuccesses();
  EXPECT_TRUE(FailsWith(queued.get(), v1::KEY_INVALID));
  EXPECT_EQ(handled_count_, 1);
}

TEST_F(CallTest, TheTokenReportsEachCauseOfCancellation) {
  const auto start = [&](CallOptions options) {
    const int count = handled_count_;
    const Result result = Send(polling_method_, std::move(options));
    while (handled_count_ == count && !IsReady(result)) std::this_thread::yield();
    return result;
  };
  EXPECT_TRUE(FailsWith(
      start({.api_key = kAdminKey, .deadline = steady_clock::now() + milliseconds(100)}).get(),
      v1::DEADLINE_PASSED));

  Result result = start({kAdminKey});
  calls_.back().Cancel(Error(v1::DEADLINE_PASSED, "gone"));
  EXPECT_TRUE(FailsWith(result.get(), v1::DEADLINE_PASSED, "gone"));

  const v1::CreateKeyResponse key = CreateKey();
  result = start({key.key()});
  RevokeKey(key.key_id());
  EXPECT_TRUE(FailsWith(result.get(), v1::KEY_INVALID));

  result = start({kAdminKey});
  const auto stop_time = steady_clock::now();
  dispatcher_.Stop();
  EXPECT_TRUE(FailsWith(result.get(), v1::SERVER_UNAVAILABLE));
  EXPECT_GE(steady_clock::now() - stop_time, kShutdownCancelDelay);
}

TEST_F(CallTest, AnExceptionFailsOnlyItsCall) {
  const auto run = [&](WorkerPoolKind pool, auto handler) {
    return Send(methods_.emplace_back(MakeTestMethod(pool, handler))).get();
  };
  const absl::Status thrown = run(
      WorkerPoolKind::kInline,
      [](const Context&) -> absl::StatusOr<Response> { throw std::runtime_error("Secret Name"); });
  EXPECT_TRUE(absl::IsInternal(thrown));
  EXPECT_THAT(thrown.ToString(), testing::Not(testing::HasSubstr("Secret")));
  EXPECT_TRUE(FailsWith(run(WorkerPoolKind::kBulk,
                            [](const Context& context) -> absl::StatusOr<Response> {
                              return context.parallel_for(3,
                                                          [](size_t) { throw std::bad_alloc(); });
                            }),
                        v1::OVERLOADED, "out of memory"));
  EXPECT_TRUE(absl::IsInternal(
      run(WorkerPoolKind::kSmall, [](const Context&) -> absl::StatusOr<PendingWrite<Response>> {
        return PendingWrite<Response>{
            .write = [](Transaction& transaction, Response&) -> absl::Status {
              transaction.Put(static_cast<v1::GalleryRecord>(Proto("name: 'partial'")));
              throw std::logic_error("");
            }};
      })));
  CreateKey();
  EXPECT_EQ(state_->snapshot()->galleries.FindId("partial"), 0);
}

TEST_F(CallTest, AWriteAmendsItsResponse) {
  const MethodSpec& method = methods_.emplace_back(MakeTestMethod(
      WorkerPoolKind::kInline, [](const Context&) -> absl::StatusOr<PendingWrite<Response>> {
        return PendingWrite<Response>{
            Proto("version: 'handler'"), [](Transaction& transaction, Response& response) {
              transaction.Put(static_cast<v1::GalleryRecord>(Proto("name: 'new'")));
              response.set_revision(transaction.revision());
              return absl::OkStatus();
            }};
      }));
  ValueOrThrow(Send(method).get());
  EXPECT_NE(state_->snapshot()->galleries.FindId("new"), 0);
  EXPECT_EQ(calls_.back().response()->ShortDebugString(),
            Cat("version: \"handler\" revision: ", state_->snapshot()->head.revision()));
}

TEST_F(CallTest, AStreamWaitsForItsSignalAndEndsOnRevocation) {
  const auto signal = std::make_shared<StreamSignal>();
  const auto revision = std::make_shared<std::atomic<int>>(0);
  const MethodSpec& method = methods_.emplace_back(MakeTestMethod(
      WorkerPoolKind::kInline, [=](const Context&) -> absl::StatusOr<ResponseStream<Response>> {
        const auto next = [revision](const Context&) {
          StreamItem<Response> item;
          if (const int value = revision->exchange(0)) item.response.emplace().set_revision(value);
          return item;
        };
        return ResponseStream<Response>{next, signal};
      }));
  const v1::CreateKeyResponse key = CreateKey();
  Result result = Send(method, {key.key()});
  Call& call = calls_.back();
  EXPECT_FALSE(IsReady(result, milliseconds(50)));
  for (int value = 1; value <= 200; ++value) {
    *revision = value;
    signal->Notify();
    ValueOrThrow(result.get());
    EXPECT_EQ(static_cast<const Response&>(*call.response()).revision(), value);
    ASSERT_TRUE(call.has_more_responses());
    call.Continue(MakeCallback());
    result = results_.back();
  }
  RevokeKey(key.key_id());
  EXPECT_TRUE(FailsWith(result.get(), v1::KEY_INVALID));
}

TEST_F(CallTest, BatchItemsCountAgainstTheRate) {
  const MethodSpec& method = *FindMethodSpec("IdentifyStream");
  const auto make_batch = [](int item_count) {
    std::string text;
    while (item_count-- > 0) text += "items {} ";
    return text;
  };
  EXPECT_TRUE(
      FailsWith(Send(method, {CreateKey("calls_per_second: 1").key()}, 0, make_batch(300)).get(),
                v1::RATE_LIMITED, "each item of a batch counts"));

  // 100 items are the burst, and the other 50 take half a second.
  const std::string key = CreateKey("calls_per_second: 100").key();
  const auto start_time = steady_clock::now();
  ValueOrThrow(Send(method, {key}, 0, make_batch(100)).get());
  ValueOrThrow(SendMessage(calls_.back(), 0, make_batch(50)).get());
  EXPECT_GE(steady_clock::now() - start_time, milliseconds(499));
}

}  // namespace
}  // namespace facespace

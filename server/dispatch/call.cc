#include "server/dispatch/call.h"

#include <algorithm>
#include <utility>

#include "proto/api/wire.h"
#include "proto/errors.h"
#include "server/dispatch/call_log.h"
#include "server/dispatch/exception_boundary.h"

namespace facespace {
namespace {

constexpr size_t kMaxAnonymousRequestBytes = 16 << 10;
constexpr std::chrono::seconds kAnonymousIdleTimeout(5);

// Parsing JSON holds a binary encoding, the message and the decoded image besides the request.
constexpr size_t kParseBytesPerRequestByte = 3;

// A batch is delayed by up to this long to conform to its key's rate, and otherwise refused.
constexpr std::chrono::seconds kMaxRateDelay(10);

// A cancelled call's peer gets this long to read the response that is being sent.
constexpr std::chrono::seconds kStallTimeout(1);

absl::Status MakeStoppingError() { return Error(v1::SERVER_UNAVAILABLE, "the server is stopping"); }

}  // namespace

Call::Call(Dispatcher& dispatcher, const MethodSpec& method, CallOptions options)
    : dispatcher_(dispatcher), method_(method), options_(std::move(options)) {
  options_.start_deadline = std::min(options_.start_deadline, options_.deadline);
}

Call::~Call() {
  if (stream_.signal) stream_.signal->SetListener(nullptr);
  if (registration_) dispatcher_.admission_.Unregister(*registration_);
}

absl::Status Call::Admit() {
  return CatchExceptions([this] {
    const bool needs_key = method_.access.needs_key;
    if (needs_key) FS_RETURN_IF_ERROR(Authorize());
    FS_ASSIGN_OR_RETURN(
        registration_, dispatcher_.admission_.Register(
                           {.call = this,
                            .key_id = key_id_,
                            .is_stream = method_.is_stream(),
                            .uses_shared_capacity = needs_key && !principal_.Has(v1::ROLE_ADMIN)}));
    request_memory_.emplace(dispatcher_.scheduler_.request_memory(), key_id_);
    if (!needs_key) return absl::OkStatus();
    RateLimiter& limiter = dispatcher_.admission_.rate_limiter();
    return method_.is_poll ? limiter.ChargePoll(principal_.key(), start_time_)
                           : limiter.Charge(principal_.key(), 1, start_time_).status();
  });
}

absl::Status Call::Authorize() {
  State& state = dispatcher_.services_.state;
  if (dispatcher_.services_.is_stopping) return MakeStoppingError();
  const KeyAuthenticator& authenticator = dispatcher_.admission_.authenticator();
  auto principal = authenticator.Authenticate(*state.snapshot(), options_.api_key);
  if (!principal.ok() && state.tailer() != nullptr && !options_.api_key.empty()) {
    // Another replica may have just created the key.
    FS_RETURN_IF_ERROR(state.tailer()->CatchUp(start_time_));
    principal = authenticator.Authenticate(*state.snapshot(), options_.api_key);
  }
  FS_ASSIGN_OR_RETURN(principal_, std::move(principal));
  if (!registration_) key_id_ = principal_.key().id();
  return CheckAccess(principal_, method_);
}

void Call::Handle(size_t request_bytes, Parser parse, Callback done, SearchBatcher* batcher) {
  parse_ = std::move(parse);
  done_ = std::move(done);
  idle_since_ = Clock::time_point::max();
  ReleaseResponse();
  bool is_inline = false;
  const absl::Status accepted = CatchExceptions([&] {
    FS_RETURN_IF_ERROR(Accept(request_bytes));
    is_inline = pool_ == WorkerPoolKind::kInline;
    if (is_inline) return absl::OkStatus();
    snapshot_.reset();  // Its faces may be erased while the request is queued.
    return dispatcher_.scheduler_.Submit(pool_, key_id_, options_.start_deadline, MakeTask());
  });
  // After a successful Submit, the call may have been destroyed already.
  if (!accepted.ok()) return Finish(accepted);
  if (is_inline) Run(batcher);
}

void Call::HandleEnd(Callback done) {
  handler_ = nullptr;
  if (!has_recorded_events_) return done(absl::OkStatus());
  idle_since_ = Clock::time_point::max();
  dispatcher_.event_log_.Flush(std::move(done));
}

// Accounts for a request and selects its pool.
absl::Status Call::Accept(size_t request_bytes) {
  request_bytes_ = request_bytes;
  if (!method_.access.needs_key) {
    if (request_bytes <= kMaxAnonymousRequestBytes) return absl::OkStatus();
    return Error(v1::LIMIT_EXCEEDED, "a request without a key may have ", kMaxAnonymousRequestBytes,
                 " bytes");
  }
  has_uncharged_items_ = method_.count_items != nullptr;
  if (++request_count_ > 1) {
    FS_RETURN_IF_ERROR(Authorize());
    FS_RETURN_IF_ERROR(dispatcher_.admission_.rate_limiter()
                           .Charge(principal_.key(), has_uncharged_items_ ? 0 : 1, Clock::now())
                           .status());
  }
  FS_RETURN_IF_ERROR(
      request_memory_->Grow(request_bytes - std::min(request_bytes, request_memory_->bytes())));
  State& state = dispatcher_.services_.state;
  const auto is_fast = [this] {
    return pool_ == WorkerPoolKind::kInline || pool_ == WorkerPoolKind::kSmall;
  };
  pool_ = method_.pool;
  if (is_fast() && request_bytes > kMaxSmallRequestBytes) pool_ = WorkerPoolKind::kLarge;
  if (is_fast() && method_.select_pool != nullptr) {
    FS_RETURN_IF_ERROR(Parse());
    snapshot_ = state.snapshot();
    pool_ = method_.select_pool(pool_, *snapshot_, *request_);
  }
  if (is_fast()) dispatcher_.scheduler_.RecordSmallCall();
  if (pool_ == WorkerPoolKind::kInline && state.tailer() != nullptr) pool_ = WorkerPoolKind::kQuick;
  return absl::OkStatus();
}

absl::Status Call::Parse() {
  if (!parse_) return absl::OkStatus();
  MemoryReservation memory(dispatcher_.scheduler_.working_memory(), key_id_);
  if (request_bytes_ > kMaxSmallRequestBytes) {
    FS_RETURN_IF_ERROR(memory.Acquire(kParseBytesPerRequestByte * request_bytes_,
                                      CancellationToken([this] { return PollCancellation(); })));
  }
  request_.reset(method_.request_prototype->New());
  return std::exchange(parse_, nullptr)(*request_);
}

WorkerPool::Task Call::MakeTask() {
  queue_time_ = Clock::now();
  return [this](SearchBatcher& batcher) {
    dispatcher_.metrics_.CountStage(Stage::kQueue, queue_time_);
    Run(&batcher);
  };
}

void Call::Continue(Callback done) {
  done_ = std::move(done);
  idle_since_ = Clock::time_point::max();
  ReleaseResponse();
  dispatcher_.scheduler_.SubmitContinuation(pool_, key_id_, MakeTask());
}

void Call::Run(SearchBatcher* batcher) {
  wake_state_ = WakeState::kRunning;
  absl::Status status = CatchExceptions([this] { return PrepareToRun(); });
  if (!status.ok()) return Finish(status);
  if (const Clock::time_point resume_time = resume_time_; resume_time != Clock::time_point::max()) {
    if (Clock::now() < resume_time) return Park();
    resume_time_ = Clock::time_point::max();
  }
  status = CatchExceptions([this] { return CreateContext(); });
  if (!status.ok()) return Finish(status);
  if (has_more_responses()) return PollStream();

  has_recorded_events_ |= method_.records_events != nullptr && method_.records_events(*request_);
  absl::StatusOr<HandlerResult> result = CatchExceptions([this] {
    if (!handler_) handler_ = method_.make_handler();
    return handler_(*context_, *request_);
  });
  if (!result.ok()) return Finish(result.status());
  if (auto* write = std::get_if<PendingWrite<MessagePtr>>(&*result))
    return Commit(std::move(*write));
  if (auto* search = std::get_if<PendingSearch<MessagePtr>>(&*result)) {
    return Search(std::move(*search), batcher);
  }
  stream_ = std::get<ResponseStream<MessagePtr>>(*std::move(result));
  if (stream_.signal) stream_.signal->SetListener([this] { Wake(); });
  PollStream();
}

absl::Status Call::PrepareToRun() {
  FS_RETURN_IF_ERROR(cancellation_status());
  if (method_.access.needs_key && dispatcher_.services_.is_stopping) return MakeStoppingError();
  if (Clock::now() > (has_more_responses() ? options_.deadline : options_.start_deadline)) {
    return Error(v1::DEADLINE_PASSED, "the deadline passed while the call was queued");
  }
  FS_RETURN_IF_ERROR(Parse());
  return std::exchange(has_uncharged_items_, false) ? ChargeBatchItems() : absl::OkStatus();
}

// Sets `resume_time_` if the batch has to wait for its key's rate.
absl::Status Call::ChargeBatchItems() {
  const int charged_by_admit = request_count_ == 1 ? 1 : 0;
  const int item_count = std::max(method_.count_items(*request_), 1) - charged_by_admit;
  const Clock::time_point now = Clock::now();
  const auto max_delay = std::min<Clock::duration>(kMaxRateDelay, options_.start_deadline - now);
  FS_ASSIGN_OR_RETURN(
      const Clock::duration delay,
      dispatcher_.admission_.rate_limiter().Charge(principal_.key(), item_count, now, max_delay));
  if (delay > Clock::duration::zero()) resume_time_ = now + delay;
  return absl::OkStatus();
}

// Pins a snapshot that has every write acknowledged before the request was queued.
absl::Status Call::CreateContext() {
  State& state = dispatcher_.services_.state;
  const bool needs_key = method_.access.needs_key;
  if (needs_key && state.tailer() != nullptr) {
    FS_RETURN_IF_ERROR(state.tailer()->CatchUp(queue_time_));
  }
  if (!snapshot_) snapshot_ = state.snapshot();
  if (needs_key) FS_RETURN_IF_ERROR(CheckNotRevoked(*snapshot_, key_id_));
  context_.emplace(
      Context{.services = dispatcher_.services_,
              .snapshot = std::move(snapshot_),
              .principal = principal_,
              .method = method_.name(),
              .cancellation = CancellationToken([this] { return PollCancellation(); }),
              .response_budget =
                  response_budget_.emplace(dispatcher_.scheduler_.response_memory(), key_id_),
              .parallel_for = [this](size_t count, const std::function<void(size_t)>& body) {
                return dispatcher_.scheduler_.ParallelFor(key_id_, count, body);
              }});
  return absl::OkStatus();
}

absl::Status Call::PollCancellation() {
  if (is_cancelled_) return cancellation_status_;
  const Clock::time_point now = Clock::now();
  if (now > options_.deadline) {
    return Error(v1::DEADLINE_PASSED, "the deadline passed while the call was running");
  }
  // Handlers of this pool use one thread, as `yield_` requires.
  if (pool_ == WorkerPoolKind::kLarge) {
    yield_.MaybeSleep(now, dispatcher_.scheduler_.HasRecentSmallCall(now));
  }
  return absl::OkStatus();
}

void Call::Search(PendingSearch<MessagePtr> search, SearchBatcher* batcher) {
  search_ = std::move(search);
  const bool runs_alone = batcher == nullptr || !search_.is_worth_batching;
  SearchBatcher own_batcher(dispatcher_.metrics_);
  (runs_alone ? own_batcher : *batcher)
      .Add(*search_.identification, [this](const absl::Status& status) {
        if (!status.ok()) return Finish(status);
        Commit(
            CatchExceptions([this] { return search_.finish(*context_, *search_.identification); }));
      });
  own_batcher.Flush();
}

void Call::Commit(absl::StatusOr<PendingWrite<MessagePtr>> result) {
  if (!result.ok()) return Finish(result.status());
  response_ = std::move(result->response);
  if (!result->write) return Finish(absl::OkStatus());
  search_ = {};
  context_.reset();
  auto write = [this, handler_write = std::move(result->write)](Transaction& transaction) {
    try {
      transaction.SetActor(key_id_, method_.name());
      return handler_write(transaction, response_);
    } catch (...) {
      transaction.RecordChange();  // Makes the writer roll back a change that was interrupted.
      return ConvertCurrentException();
    }
  };
  const auto on_committed = [this, submit_time = Clock::now()](const absl::Status& status) {
    dispatcher_.metrics_.CountStage(Stage::kCommit, submit_time);
    has_committed_ = true;
    Finish(status);
  };
  const absl::Status submitted = CatchExceptions([&] {
    dispatcher_.services_.state.Submit(std::move(write), on_committed);
    return absl::OkStatus();
  });
  if (!submitted.ok()) Finish(submitted);
}

void Call::PollStream() {
  absl::StatusOr<StreamItem<MessagePtr>> item =
      CatchExceptions([this] { return stream_.next(*context_); });
  if (!item.ok()) return Finish(item.status());
  if (!item->response && !item->is_last) return Park();
  if (item->response) response_ = *std::move(item->response);
  if (item->is_last) stream_.next = nullptr;
  Finish(absl::OkStatus());
}

void Call::Finish(const absl::Status& status) {
  search_ = {};
  context_.reset();
  snapshot_.reset();
  if (!has_more_responses()) request_.reset();
  if (!status.ok()) ReleaseResponse();
  request_memory_->Release();
  idle_since_ = Clock::now();
  std::exchange(done_, nullptr)(status);
}

absl::Status Call::ReserveEncodedBytes(size_t bytes) {
  absl::Status status = response_budget_->Reserve(0, bytes);
  return has_committed_ ? absl::OkStatus() : status;
}

void Call::ReleaseResponse() {
  response_.reset();
  response_budget_.reset();
  has_committed_ = false;
}

void Call::Park() {
  context_.reset();
  WakeState expected = WakeState::kRunning;
  if (wake_state_.compare_exchange_strong(expected, WakeState::kParked)) return;
  dispatcher_.scheduler_.SubmitContinuation(pool_, key_id_, MakeTask());
}

void Call::Wake() {
  if (wake_state_.exchange(WakeState::kNotified) != WakeState::kParked) return;
  dispatcher_.scheduler_.SubmitContinuation(pool_, key_id_, MakeTask());
}

void Call::Cancel(const absl::Status& status) {
  std::call_once(cancel_once_, [&] { cancellation_status_ = status; });
  is_cancelled_ = true;
  Wake();
}

absl::Status Call::cancellation_status() const {
  return is_cancelled_ ? cancellation_status_ : absl::OkStatus();
}

void Call::Supervise(Clock::time_point now, const Snapshot& snapshot) {
  const bool needs_key = method_.access.needs_key;
  const bool is_stopping = needs_key && dispatcher_.services_.is_stopping;
  const Clock::time_point idle_since = idle_since_;
  const bool is_idle = idle_since != Clock::time_point::max();
  const std::chrono::milliseconds idle_timeout =
      needs_key ? dispatcher_.idle_timeout_ : kAnonymousIdleTimeout;
  if (is_stopping || now >= resume_time_.load()) Wake();
  if (needs_key) {
    if (const absl::Status key = CheckNotRevoked(snapshot, key_id_); !key.ok()) Cancel(key);
  }
  if (is_idle && now - idle_since > idle_timeout) {
    Cancel(Error(v1::DEADLINE_PASSED, "the caller neither sent nor read a message for ",
                 std::chrono::duration<double>(idle_timeout).count(), " s (--idle-timeout)"));
  }
  if (is_stopping && (is_idle || now - dispatcher_.stop_time_.load() >= kShutdownCancelDelay)) {
    Cancel(MakeStoppingError());
  }
  if (is_cancelled_ && is_idle && options_.on_abort) {
    options_.on_abort(!is_stopping && now - idle_since > kStallTimeout);
  }
}

void Call::End(const absl::Status& status) {
  if (method_.descriptor->service() == &GetApiDescriptor()) {
    dispatcher_.metrics_.CountCall(method_.descriptor->index(), status, start_time_);
  }
  LogCall({.method = method_.name(),
           .request_id = options_.request_id,
           .key_id = key_id_,
           .start_time = start_time_,
           .get_client_address = options_.get_client_address},
          status);
}

}  // namespace facespace

#include "client/link.h"

#include <algorithm>
#include <random>
#include <thread>

#include "absl/strings/str_format.h"
#include "client/channel.h"
#include "client/service_stub.h"
#include "client/stream_watchdog.h"
#include "facespace/v1/admin.pb.h"
#include "facespace/v1/events.pb.h"
#include "facespace/v1/recognition.pb.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

using google::protobuf::Message;

constexpr std::chrono::milliseconds kInitialBackoff(80);

std::mt19937_64& Random() {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return random;
}

// A copy of `request` with a new request id, or null if it has one or takes none.
std::unique_ptr<Message> WithRequestId(const Message& request) {
  const auto* const field = request.GetDescriptor()->FindFieldByName("request_id");
  if (field == nullptr || request.GetReflection()->HasField(request, field)) return nullptr;
  std::unique_ptr<Message> copy(request.New());
  copy->CopyFrom(request);
  copy->GetReflection()->SetString(copy.get(), field,
                                   absl::StrFormat("%016x%016x", Random()(), Random()()));
  return copy;
}

// Whether `request` is idempotent, so that it can be retried when its outcome is unknown.
bool IsRepeatable(const Message& request) {
  const auto learns = [](const v1::IdentifyRequest& item) { return item.learn(); };
  if (const auto* one = dynamic_cast<const v1::IdentifyRequest*>(&request)) return !learns(*one);
  if (const auto* batch = dynamic_cast<const v1::IdentifyBatch*>(&request)) {
    return std::ranges::none_of(batch->items(), learns);
  }
  if (const auto* batch = dynamic_cast<const v1::EnrollBatch*>(&request)) {
    // The server deduplicates a subject's images.
    return std::ranges::all_of(batch->items(), [](const v1::EnrollRequest& item) {
      return item.mode() == v1::ENROLL_MODE_UNSPECIFIED ||
             item.mode() == v1::ENROLL_MODE_EXISTING_SUBJECT || !item.request_id().empty();
    });
  }
  return dynamic_cast<const v1::CreateKeyRequest*>(&request) == nullptr &&
         dynamic_cast<const v1::CreateWebhookRequest*>(&request) == nullptr;
}

bool ShouldRetry(const absl::Status& status, const Message& request) {
  const v1::ErrorReason reason = GetErrorReason(status);
  return reason == v1::OVERLOADED || reason == v1::RATE_LIMITED ||
         (reason == v1::SERVER_UNAVAILABLE && IsRepeatable(request));
}

absl::Status CheckSize(const Message& request) {
  const size_t bytes = request.ByteSizeLong();
  if (bytes <= kMaxMessageBytes) return absl::OkStatus();
  return Error(v1::LIMIT_EXCEEDED, "a request of ", bytes, " bytes is over the limit of ",
               kMaxMessageBytes >> 20, " MiB; an image may have ", kMaxImageBytes >> 20, " MiB");
}

void AddKey(const ClientOptions& options, grpc::ClientContext& context) {
  if (!options.api_key.empty()) context.AddMetadata("authorization", "Bearer " + options.api_key);
}

StreamWatchdog::ResponsePolicy GetResponsePolicy(std::string_view method) {
  using enum StreamWatchdog::ResponsePolicy;
  // The server writes the whole archive to a temporary file before it sends the first chunk.
  if (method == "Backup" || method == "Export") return kSlowStart;
  return method == "Track" ? kLatestRequest : kEveryRequest;
}

class GrpcStream : public UntypedStream {
 public:
  GrpcStream(ClientOptions options, const ServiceStub& stub, std::string_view method)
      : options_(std::move(options)),
        stream_(stub.Open(method, context_)),
        watchdog_(options_.deadline, GetResponsePolicy(method), [this] { context_.TryCancel(); }) {
    AddKey(options_, context_);
  }
  ~GrpcStream() override { context_.TryCancel(); }

  bool Write(const Message& request) override {
    watchdog_.BeginWrite();
    const bool written = stream_->Write(request);
    watchdog_.EndWrite(/*closed=*/false);
    return written;
  }

  bool Read(Message& response) override {
    watchdog_.BeginRead();
    const bool received = stream_->Read(response);
    watchdog_.EndRead();
    return received;
  }

  void Close() override {
    watchdog_.BeginWrite();
    stream_->WritesDone();
    watchdog_.EndWrite(/*closed=*/true);
  }

  absl::Status Finish() override {
    watchdog_.BeginRead();
    const grpc::Status status = stream_->Finish();
    watchdog_.EndRead();
    const bool timed_out = !status.ok() && watchdog_.has_expired();
    return ConvertGrpcStatus(timed_out ? grpc::Status(grpc::DEADLINE_EXCEEDED, "") : status,
                             options_);
  }

 private:
  ClientOptions options_;
  grpc::ClientContext context_;
  std::unique_ptr<StubStream> stream_;
  StreamWatchdog watchdog_;
};

}  // namespace

Link::Link(ClientOptions options)
    : options_(std::move(options)), stub_(std::make_unique<ServiceStub>(OpenChannel(options_))) {}

Link::~Link() = default;

absl::Status Link::Call(std::string_view method, const Message& request, Message& response) const {
  FS_RETURN_IF_ERROR(CheckSize(request));
  const std::unique_ptr<Message> with_id = WithRequestId(request);

  const auto deadline = method == "ActivateModel"
                            ? std::chrono::system_clock::time_point::max()
                            : std::chrono::system_clock::now() + options_.deadline;
  std::chrono::milliseconds backoff = kInitialBackoff;
  for (int attempt = 1;; ++attempt, backoff *= 2) {
    grpc::ClientContext context;
    context.set_deadline(deadline);
    AddKey(options_, context);
    absl::Status status = ConvertGrpcStatus(
        stub_->Call(method, context, with_id ? *with_id : request, response), options_);
    // Jitter keeps clients from retrying simultaneously.
    const auto wait = backoff * std::uniform_real_distribution(0.75, 1.25)(Random());
    if (attempt >= options_.attempts || !ShouldRetry(status, request) ||
        deadline - std::chrono::system_clock::now() < wait) {
      return status;
    }
    std::this_thread::sleep_for(wait);
  }
}

std::unique_ptr<UntypedStream> Link::Open(std::string_view method) const {
  return std::make_unique<GrpcStream>(options_, *stub_, method);
}

}  // namespace facespace

#include "client/service_stub.h"

#include <functional>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "facespace/v1/service.grpc.pb.h"

namespace facespace {
namespace {

using google::protobuf::Message;
using Stub = v1::FaceSpace::Stub;
using UnaryFunction =
    std::function<grpc::Status(Stub&, grpc::ClientContext&, const Message&, Message&)>;

struct MethodBinding {
  UnaryFunction call_unary{};  // Set for a unary method, with `response_prototype`.
  const Message* response_prototype = nullptr;
  std::function<std::unique_ptr<StubStream>(Stub&, grpc::ClientContext&)> open_stream{};
};

grpc::Status MakeNoRequestError() { return {grpc::INVALID_ARGUMENT, "no request was written"}; }

// Runs a unary call in Write, and returns its response from the next Read.
class UnaryStream final : public StubStream {
 public:
  UnaryStream(const MethodBinding& binding, Stub& stub, grpc::ClientContext& context)
      : binding_(binding), stub_(stub), context_(context) {}

  bool Write(const Message& request) override {
    if (std::exchange(started_, true)) return false;
    response_.reset(binding_.response_prototype->New());
    status_ = binding_.call_unary(stub_, context_, request, *response_);
    return status_.ok();
  }
  bool Read(Message& response) override {
    if (!status_.ok() || !response_) return false;
    response.CopyFrom(*std::exchange(response_, nullptr));
    return true;
  }
  grpc::Status Finish() override { return status_; }

 private:
  const MethodBinding& binding_;
  Stub& stub_;
  grpc::ClientContext& context_;
  bool started_ = false;
  std::unique_ptr<Message> response_;
  grpc::Status status_ = MakeNoRequestError();
};

template <typename Request, typename Response>
class ServerStream final : public StubStream {
 public:
  using Method = std::unique_ptr<grpc::ClientReader<Response>> (Stub::*)(grpc::ClientContext*,
                                                                         const Request&);

  ServerStream(Method method, Stub& stub, grpc::ClientContext& context)
      : method_(method), stub_(stub), context_(context) {}

  bool Write(const Message& request) override {
    if (reader_) return false;
    reader_ = (stub_.*method_)(&context_, dynamic_cast<const Request&>(request));
    return true;
  }
  bool Read(Message& response) override {
    return reader_ && reader_->Read(&dynamic_cast<Response&>(response));
  }
  grpc::Status Finish() override { return reader_ ? reader_->Finish() : MakeNoRequestError(); }

 private:
  const Method method_;
  Stub& stub_;
  grpc::ClientContext& context_;
  std::unique_ptr<grpc::ClientReader<Response>> reader_;
};

template <typename Request, typename Response>
class BidirectionalStream final : public StubStream {
 public:
  using ReaderWriter = grpc::ClientReaderWriter<Request, Response>;
  using Method = std::unique_ptr<ReaderWriter> (Stub::*)(grpc::ClientContext*);

  BidirectionalStream(Method method, Stub& stub, grpc::ClientContext& context)
      : method_(method), stub_(stub), context_(context) {}

  bool Write(const Message& request) override {
    return GetStream().Write(dynamic_cast<const Request&>(request));
  }
  bool Read(Message& response) override {
    return GetStream().Read(&dynamic_cast<Response&>(response));
  }
  void WritesDone() override { GetStream().WritesDone(); }
  grpc::Status Finish() override { return GetStream().Finish(); }

 private:
  // Starting the call blocks until the channel connects, so it is left to the first operation,
  // which the caller can time out.
  ReaderWriter& GetStream() {
    std::call_once(started_, [this] { stream_ = (stub_.*method_)(&context_); });
    return *stream_;
  }

  const Method method_;
  Stub& stub_;
  grpc::ClientContext& context_;
  std::once_flag started_;
  std::unique_ptr<ReaderWriter> stream_;
};

template <typename Request, typename Response>
MethodBinding BindMethod(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                      Response*)) {
  const auto call = [method](Stub& stub, grpc::ClientContext& context, const Message& request,
                             Message& response) {
    return (stub.*method)(&context, dynamic_cast<const Request&>(request),
                          &dynamic_cast<Response&>(response));
  };
  return {.call_unary = call, .response_prototype = &Response::default_instance()};
}

template <typename Request, typename Response>
MethodBinding BindMethod(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
    grpc::ClientContext*, const Request&)) {
  return {.open_stream = [method](Stub& stub, grpc::ClientContext& context) {
    return std::make_unique<ServerStream<Request, Response>>(method, stub, context);
  }};
}

template <typename Request, typename Response>
MethodBinding BindMethod(std::unique_ptr<grpc::ClientReaderWriter<Request, Response>> (
    Stub::*method)(grpc::ClientContext*)) {
  return {.open_stream = [method](Stub& stub, grpc::ClientContext& context) {
    return std::make_unique<BidirectionalStream<Request, Response>>(method, stub, context);
  }};
}

const MethodBinding& FindMethodBinding(std::string_view method) {
  static const std::unordered_map<std::string_view, MethodBinding> kBindings = {
      {"Enroll", BindMethod(&Stub::Enroll)},
      {"Identify", BindMethod(&Stub::Identify)},
      {"Verify", BindMethod(&Stub::Verify)},
      {"FaceScore", BindMethod(&Stub::FaceScore)},
      {"Compare", BindMethod(&Stub::Compare)},
      {"Detect", BindMethod(&Stub::Detect)},
      {"Project", BindMethod(&Stub::Project)},
      {"Reconstruct", BindMethod(&Stub::Reconstruct)},
      {"Explain", BindMethod(&Stub::Explain)},
      {"Preview", BindMethod(&Stub::Preview)},
      {"EnrollStream", BindMethod(&Stub::EnrollStream)},
      {"IdentifyStream", BindMethod(&Stub::IdentifyStream)},
      {"Track", BindMethod(&Stub::Track)},
      {"TrackFrame", BindMethod(&Stub::TrackFrame)},
      {"CreateGallery", BindMethod(&Stub::CreateGallery)},
      {"ListGalleries", BindMethod(&Stub::ListGalleries)},
      {"DeleteGallery", BindMethod(&Stub::DeleteGallery)},
      {"GetSubject", BindMethod(&Stub::GetSubject)},
      {"ListSubjects", BindMethod(&Stub::ListSubjects)},
      {"UpdateSubject", BindMethod(&Stub::UpdateSubject)},
      {"MergeSubjects", BindMethod(&Stub::MergeSubjects)},
      {"DeleteSubject", BindMethod(&Stub::DeleteSubject)},
      {"ListFaces", BindMethod(&Stub::ListFaces)},
      {"GetFace", BindMethod(&Stub::GetFace)},
      {"DeleteFace", BindMethod(&Stub::DeleteFace)},
      {"MoveFaces", BindMethod(&Stub::MoveFaces)},
      {"SearchFaces", BindMethod(&Stub::SearchFaces)},
      {"Cluster", BindMethod(&Stub::Cluster)},
      {"CreateSubject", BindMethod(&Stub::CreateSubject)},
      {"UpdateGallery", BindMethod(&Stub::UpdateGallery)},
      {"ReviewGallery", BindMethod(&Stub::ReviewGallery)},
      {"GetStatus", BindMethod(&Stub::GetStatus)},
      {"GetMetrics", BindMethod(&Stub::GetMetrics)},
      {"GetActivity", BindMethod(&Stub::GetActivity)},
      {"DescribeModel", BindMethod(&Stub::DescribeModel)},
      {"ListModels", BindMethod(&Stub::ListModels)},
      {"UploadModel", BindMethod(&Stub::UploadModel)},
      {"EstimateModel", BindMethod(&Stub::EstimateModel)},
      {"ActivateModel", BindMethod(&Stub::ActivateModel)},
      {"DeleteModel", BindMethod(&Stub::DeleteModel)},
      {"CreateKey", BindMethod(&Stub::CreateKey)},
      {"ListKeys", BindMethod(&Stub::ListKeys)},
      {"RevokeKey", BindMethod(&Stub::RevokeKey)},
      {"ListAudit", BindMethod(&Stub::ListAudit)},
      {"Backup", BindMethod(&Stub::Backup)},
      {"Export", BindMethod(&Stub::Export)},
      {"ListEvents", BindMethod(&Stub::ListEvents)},
      {"GetEvent", BindMethod(&Stub::GetEvent)},
      {"WatchEvents", BindMethod(&Stub::WatchEvents)},
      {"NameEvents", BindMethod(&Stub::NameEvents)},
      {"DismissEvents", BindMethod(&Stub::DismissEvents)},
      {"ListLastSeen", BindMethod(&Stub::ListLastSeen)},
      {"ListCameras", BindMethod(&Stub::ListCameras)},
      {"DeleteCamera", BindMethod(&Stub::DeleteCamera)},
      {"CreateWebhook", BindMethod(&Stub::CreateWebhook)},
      {"ListWebhooks", BindMethod(&Stub::ListWebhooks)},
      {"DeleteWebhook", BindMethod(&Stub::DeleteWebhook)},
  };
  static const MethodBinding kUnknownMethod = {
      .call_unary =
          [](Stub&, grpc::ClientContext&, const Message&, Message&) {
            return grpc::Status(grpc::UNIMPLEMENTED, "the client has no stub for this method");
          },
      .response_prototype = &v1::WriteResponse::default_instance()};
  const auto binding = kBindings.find(method);
  return binding != kBindings.end() ? binding->second : kUnknownMethod;
}

}  // namespace

struct ServiceStub::Impl {
  Stub stub;
};

ServiceStub::ServiceStub(const std::shared_ptr<grpc::Channel>& channel)
    : impl_(new Impl{Stub(channel)}) {}

ServiceStub::~ServiceStub() = default;

grpc::Status ServiceStub::Call(std::string_view method, grpc::ClientContext& context,
                               const Message& request, Message& response) const {
  const MethodBinding& binding = FindMethodBinding(method);
  if (binding.call_unary) return binding.call_unary(impl_->stub, context, request, response);
  context.set_initial_metadata_corked(true);  // Sends the headers together with the request.
  const std::unique_ptr<StubStream> stream = binding.open_stream(impl_->stub, context);
  if (stream->Write(request)) stream->WritesDone();
  bool has_response = false;
  while (stream->Read(response)) has_response = true;
  grpc::Status status = stream->Finish();
  if (!status.ok() || has_response) return status;
  return {grpc::INTERNAL, "the server ended the stream without a response"};
}

std::unique_ptr<StubStream> ServiceStub::Open(std::string_view method,
                                              grpc::ClientContext& context) const {
  const MethodBinding& binding = FindMethodBinding(method);
  if (binding.open_stream) return binding.open_stream(impl_->stub, context);
  return std::make_unique<UnaryStream>(binding, impl_->stub, context);
}

}  // namespace facespace

// The facespace client. service.proto says what each call does.
//
//   facespace::Client client({.server = "127.0.0.1:50051", .api_key = key});
//   facespace::v1::IdentifyRequest request;
//   request.mutable_input()->set_image(jpeg_bytes);
//   absl::StatusOr<facespace::v1::IdentifyResponse> response = client.Identify(request);
//
// GetErrorReason(response.status()) tells one failure from another.

#ifndef FACESPACE_CLIENT_CLIENT_H_
#define FACESPACE_CLIENT_CLIENT_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/link.h"
#include "facespace/v1/admin.pb.h"
#include "facespace/v1/events.pb.h"
#include "facespace/v1/galleries.pb.h"
#include "facespace/v1/insight.pb.h"
#include "facespace/v1/recognition.pb.h"
#include "proto/errors.h"

namespace facespace {

// A call with one request and one response. It blocks, and retries as Link::Call does.
template <typename Request, typename Response>
class Rpc {
 public:
  Rpc(const Link& link, std::string_view method) : link_(link), method_(method) {}

  absl::StatusOr<Response> operator()(const Request& request = {}) const {
    Response response;
    FS_RETURN_IF_ERROR(link_.Call(method_, request, response));
    return response;
  }

 private:
  const Link& link_;
  std::string_view method_;
};

// A bidirectional stream, with the semantics of UntypedStream. It must not outlive its client.
template <typename Request, typename Response>
class Stream {
 public:
  explicit Stream(std::unique_ptr<UntypedStream> stream) : stream_(std::move(stream)) {}

  bool Write(const Request& request) { return stream_->Write(request); }
  std::optional<Response> Read() {
    Response response;
    return stream_->Read(response) ? std::optional(std::move(response)) : std::nullopt;
  }
  void Close() { stream_->Close(); }
  absl::Status Finish() { return stream_->Finish(); }

 private:
  std::unique_ptr<UntypedStream> stream_;
};

// Thread-safe. It connects at the first call, and reconnects as needed.
class Client {
  const Link link_;

 public:
  using ChunkSink = std::function<absl::Status(const v1::ArchiveChunk&)>;

  explicit Client(ClientOptions options) : link_(std::move(options)) {}

  Rpc<v1::EnrollRequest, v1::EnrollResponse> Enroll{link_, "Enroll"};
  Rpc<v1::IdentifyRequest, v1::IdentifyResponse> Identify{link_, "Identify"};
  Rpc<v1::VerifyRequest, v1::VerifyResponse> Verify{link_, "Verify"};
  Rpc<v1::FaceScoreRequest, v1::FaceScoreResponse> FaceScore{link_, "FaceScore"};
  Rpc<v1::CompareRequest, v1::CompareResponse> Compare{link_, "Compare"};
  Rpc<v1::DetectRequest, v1::DetectResponse> Detect{link_, "Detect"};
  Rpc<v1::ProjectRequest, v1::ProjectResponse> Project{link_, "Project"};
  Rpc<v1::ReconstructRequest, v1::ReconstructResponse> Reconstruct{link_, "Reconstruct"};
  Rpc<v1::ExplainRequest, v1::ExplainResponse> Explain{link_, "Explain"};
  Rpc<v1::PreviewRequest, v1::PreviewResponse> Preview{link_, "Preview"};
  Rpc<v1::TrackFrameRequest, v1::TrackResponse> TrackFrame{link_, "TrackFrame"};
  Rpc<v1::CreateGalleryRequest, v1::WriteResponse> CreateGallery{link_, "CreateGallery"};
  Rpc<v1::ListGalleriesRequest, v1::ListGalleriesResponse> ListGalleries{link_, "ListGalleries"};
  Rpc<v1::UpdateGalleryRequest, v1::WriteResponse> UpdateGallery{link_, "UpdateGallery"};
  Rpc<v1::DeleteGalleryRequest, v1::WriteResponse> DeleteGallery{link_, "DeleteGallery"};
  Rpc<v1::CreateSubjectRequest, v1::WriteResponse> CreateSubject{link_, "CreateSubject"};
  Rpc<v1::GetSubjectRequest, v1::Subject> GetSubject{link_, "GetSubject"};
  Rpc<v1::ListSubjectsRequest, v1::ListSubjectsResponse> ListSubjects{link_, "ListSubjects"};
  Rpc<v1::UpdateSubjectRequest, v1::WriteResponse> UpdateSubject{link_, "UpdateSubject"};
  Rpc<v1::MergeSubjectsRequest, v1::WriteResponse> MergeSubjects{link_, "MergeSubjects"};
  Rpc<v1::DeleteSubjectRequest, v1::WriteResponse> DeleteSubject{link_, "DeleteSubject"};
  Rpc<v1::ListFacesRequest, v1::ListFacesResponse> ListFaces{link_, "ListFaces"};
  Rpc<v1::GetFaceRequest, v1::Face> GetFace{link_, "GetFace"};
  Rpc<v1::DeleteFaceRequest, v1::WriteResponse> DeleteFace{link_, "DeleteFace"};
  Rpc<v1::MoveFacesRequest, v1::WriteResponse> MoveFaces{link_, "MoveFaces"};
  Rpc<v1::SearchFacesRequest, v1::SearchFacesResponse> SearchFaces{link_, "SearchFaces"};
  Rpc<v1::ReviewGalleryRequest, v1::ReviewGalleryResponse> ReviewGallery{link_, "ReviewGallery"};
  Rpc<v1::GetStatusRequest, v1::GetStatusResponse> GetStatus{link_, "GetStatus"};
  Rpc<v1::GetMetricsRequest, v1::GetMetricsResponse> GetMetrics{link_, "GetMetrics"};
  Rpc<v1::GetActivityRequest, v1::GetActivityResponse> GetActivity{link_, "GetActivity"};
  Rpc<v1::DescribeModelRequest, v1::DescribeModelResponse> DescribeModel{link_, "DescribeModel"};
  Rpc<v1::ListModelsRequest, v1::ListModelsResponse> ListModels{link_, "ListModels"};
  Rpc<v1::EstimateModelRequest, v1::EstimateModelResponse> EstimateModel{link_, "EstimateModel"};
  Rpc<v1::ActivateModelRequest, v1::ActivateModelResponse> ActivateModel{link_, "ActivateModel"};
  Rpc<v1::DeleteModelRequest, v1::WriteResponse> DeleteModel{link_, "DeleteModel"};
  Rpc<v1::CreateKeyRequest, v1::CreateKeyResponse> CreateKey{link_, "CreateKey"};
  Rpc<v1::ListKeysRequest, v1::ListKeysResponse> ListKeys{link_, "ListKeys"};
  Rpc<v1::RevokeKeyRequest, v1::WriteResponse> RevokeKey{link_, "RevokeKey"};
  Rpc<v1::ListAuditRequest, v1::ListAuditResponse> ListAudit{link_, "ListAudit"};
  Rpc<v1::ListEventsRequest, v1::ListEventsResponse> ListEvents{link_, "ListEvents"};
  Rpc<v1::GetEventRequest, v1::Event> GetEvent{link_, "GetEvent"};
  Rpc<v1::NameEventsRequest, v1::NameEventsResponse> NameEvents{link_, "NameEvents"};
  Rpc<v1::DismissEventsRequest, v1::DismissEventsResponse> DismissEvents{link_, "DismissEvents"};
  Rpc<v1::ListLastSeenRequest, v1::ListLastSeenResponse> ListLastSeen{link_, "ListLastSeen"};
  Rpc<v1::ListCamerasRequest, v1::ListCamerasResponse> ListCameras{link_, "ListCameras"};
  Rpc<v1::DeleteCameraRequest, v1::DeleteCameraResponse> DeleteCamera{link_, "DeleteCamera"};
  Rpc<v1::CreateWebhookRequest, v1::CreateWebhookResponse> CreateWebhook{link_, "CreateWebhook"};
  Rpc<v1::ListWebhooksRequest, v1::ListWebhooksResponse> ListWebhooks{link_, "ListWebhooks"};
  Rpc<v1::DeleteWebhookRequest, v1::DeleteWebhookResponse> DeleteWebhook{link_, "DeleteWebhook"};

  // One batch of a stream, as a call of its own.
  Rpc<v1::EnrollBatch, v1::EnrollBatchResponse> EnrollBatch{link_, "EnrollStream"};
  Rpc<v1::IdentifyBatch, v1::IdentifyBatchResponse> IdentifyBatch{link_, "IdentifyStream"};
  Rpc<v1::ClusterRequest, v1::ClusterResponse> Cluster{link_, "Cluster"};

  Stream<v1::EnrollBatch, v1::EnrollBatchResponse> EnrollStream() const;
  Stream<v1::IdentifyBatch, v1::IdentifyBatchResponse> IdentifyStream() const;
  Stream<v1::ClusterRequest, v1::ClusterResponse> ClusterStream() const;
  Stream<v1::TrackRequest, v1::TrackResponse> Track() const;

  // Returns the model's id.
  absl::StatusOr<std::string> UploadModel(std::string_view file) const;

  // The archive is complete only if these return OK. The sink's error cancels the call.
  absl::Status Backup(const ChunkSink& sink) const;
  absl::Status Export(const v1::ExportRequest& request, const ChunkSink& sink) const;

  // Passes each response to `sink`, until the call fails or the sink does. To resume, call it again
  // with the last response's cursor.
  using EventSink = std::function<absl::Status(const v1::WatchEventsResponse&)>;
  absl::Status WatchEvents(const v1::WatchEventsRequest& request, const EventSink& sink) const;

  const Link& link() const { return link_; }
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLIENT_H_

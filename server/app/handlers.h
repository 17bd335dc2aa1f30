// One handler for each RPC of service.proto, which documents their behaviour. The dispatcher has
// checked the key and its role. A handler may run on any thread, and its return type says what the
// dispatcher does next; see result.h.

#ifndef FACESPACE_SERVER_APP_HANDLERS_H_
#define FACESPACE_SERVER_APP_HANDLERS_H_

#include <functional>

#include "absl/status/statusor.h"
#include "facespace/v1/admin.pb.h"
#include "facespace/v1/events.pb.h"
#include "facespace/v1/galleries.pb.h"
#include "facespace/v1/insight.pb.h"
#include "facespace/v1/recognition.pb.h"
#include "server/app/context.h"
#include "server/app/result.h"

namespace facespace::app {

template <typename Request, typename Result>
using Handler = absl::StatusOr<Result>(const Context& context, const Request& request);

template <typename Request, typename Response = v1::WriteResponse>
using WriteHandler = Handler<Request, PendingWrite<Response>>;

// Made once for each call, so that it can keep state between the messages of a stream.
template <typename Request, typename Result>
using StatefulHandler = std::function<Handler<Request, Result>>;

WriteHandler<v1::EnrollRequest, v1::EnrollResponse> Enroll;
Handler<v1::IdentifyRequest, PendingSearch<v1::IdentifyResponse>> Identify;
Handler<v1::VerifyRequest, v1::VerifyResponse> Verify;
Handler<v1::FaceScoreRequest, v1::FaceScoreResponse> FaceScore;
Handler<v1::CompareRequest, v1::CompareResponse> Compare;
Handler<v1::DetectRequest, v1::DetectResponse> Detect;
Handler<v1::ProjectRequest, v1::ProjectResponse> Project;
Handler<v1::ReconstructRequest, v1::ReconstructResponse> Reconstruct;
Handler<v1::ExplainRequest, v1::ExplainResponse> Explain;
Handler<v1::PreviewRequest, v1::PreviewResponse> Preview;
WriteHandler<v1::EnrollBatch, v1::EnrollBatchResponse> EnrollStream;
WriteHandler<v1::IdentifyBatch, v1::IdentifyBatchResponse> IdentifyStream;
StatefulHandler<v1::TrackRequest, v1::TrackResponse> MakeTrackHandler();
Handler<v1::TrackFrameRequest, v1::TrackResponse> TrackFrame;
WriteHandler<v1::CreateGalleryRequest> CreateGallery;
Handler<v1::ListGalleriesRequest, v1::ListGalleriesResponse> ListGalleries;
WriteHandler<v1::UpdateGalleryRequest> UpdateGallery;
WriteHandler<v1::DeleteGalleryRequest> DeleteGallery;
WriteHandler<v1::CreateSubjectRequest> CreateSubject;
Handler<v1::GetSubjectRequest, v1::Subject> GetSubject;
Handler<v1::ListSubjectsRequest, v1::ListSubjectsResponse> ListSubjects;
WriteHandler<v1::UpdateSubjectRequest> UpdateSubject;
WriteHandler<v1::MergeSubjectsRequest> MergeSubjects;
WriteHandler<v1::DeleteSubjectRequest> DeleteSubject;
Handler<v1::ListFacesRequest, v1::ListFacesResponse> ListFaces;
Handler<v1::GetFaceRequest, v1::Face> GetFace;
WriteHandler<v1::DeleteFaceRequest> DeleteFace;
WriteHandler<v1::MoveFacesRequest> MoveFaces;
Handler<v1::SearchFacesRequest, v1::SearchFacesResponse> SearchFaces;
StatefulHandler<v1::ClusterRequest, v1::ClusterResponse> MakeClusterHandler();
Handler<v1::ReviewGalleryRequest, v1::ReviewGalleryResponse> ReviewGallery;
Handler<v1::GetStatusRequest, v1::GetStatusResponse> GetStatus;
Handler<v1::GetMetricsRequest, v1::GetMetricsResponse> GetMetrics;
Handler<v1::GetActivityRequest, v1::GetActivityResponse> GetActivity;
Handler<v1::DescribeModelRequest, v1::DescribeModelResponse> DescribeModel;
Handler<v1::ListModelsRequest, v1::ListModelsResponse> ListModels;
StatefulHandler<v1::UploadModelRequest, v1::UploadModelResponse> MakeUploadModelHandler();
Handler<v1::EstimateModelRequest, v1::EstimateModelResponse> EstimateModel;
Handler<v1::ActivateModelRequest, v1::ActivateModelResponse> ActivateModel;
WriteHandler<v1::DeleteModelRequest> DeleteModel;
WriteHandler<v1::CreateKeyRequest, v1::CreateKeyResponse> CreateKey;
Handler<v1::ListKeysRequest, v1::ListKeysResponse> ListKeys;
WriteHandler<v1::RevokeKeyRequest> RevokeKey;
Handler<v1::ListAuditRequest, v1::ListAuditResponse> ListAudit;
Handler<v1::BackupRequest, ResponseStream<v1::ArchiveChunk>> Backup;
Handler<v1::ExportRequest, ResponseStream<v1::ArchiveChunk>> Export;
Handler<v1::ListEventsRequest, v1::ListEventsResponse> ListEvents;
Handler<v1::GetEventRequest, v1::Event> GetEvent;
Handler<v1::WatchEventsRequest, ResponseStream<v1::WatchEventsResponse>> WatchEvents;
Handler<v1::NameEventsRequest, v1::NameEventsResponse> NameEvents;
Handler<v1::DismissEventsRequest, v1::DismissEventsResponse> DismissEvents;
Handler<v1::ListLastSeenRequest, v1::ListLastSeenResponse> ListLastSeen;
Handler<v1::ListCamerasRequest, v1::ListCamerasResponse> ListCameras;
Handler<v1::DeleteCameraRequest, v1::DeleteCameraResponse> DeleteCamera;
Handler<v1::CreateWebhookRequest, v1::CreateWebhookResponse> CreateWebhook;
Handler<v1::ListWebhooksRequest, v1::ListWebhooksResponse> ListWebhooks;
Handler<v1::DeleteWebhookRequest, v1::DeleteWebhookResponse> DeleteWebhook;

}  // namespace facespace::app

#endif  // FACESPACE_SERVER_APP_HANDLERS_H_

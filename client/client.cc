#include "client/client.h"

namespace facespace {
namespace {

constexpr size_t kUploadPartBytes = size_t{4} << 20;

template <typename Response>
absl::Status Download(UntypedStream& stream, const google::protobuf::Message& request,
                      const std::function<absl::Status(const Response&)>& sink) {
  stream.Write(request);
  stream.Close();
  for (Response response; stream.Read(response);) FS_RETURN_IF_ERROR(sink(response));
  return stream.Finish();
}

}  // namespace

Stream<v1::EnrollBatch, v1::EnrollBatchResponse> Client::EnrollStream() const {
  return Stream<v1::EnrollBatch, v1::EnrollBatchResponse>(link_.Open("EnrollStream"));
}

Stream<v1::IdentifyBatch, v1::IdentifyBatchResponse> Client::IdentifyStream() const {
  return Stream<v1::IdentifyBatch, v1::IdentifyBatchResponse>(link_.Open("IdentifyStream"));
}

Stream<v1::ClusterRequest, v1::ClusterResponse> Client::ClusterStream() const {
  return Stream<v1::ClusterRequest, v1::ClusterResponse>(link_.Open("Cluster"));
}

Stream<v1::TrackRequest, v1::TrackResponse> Client::Track() const {
  return Stream<v1::TrackRequest, v1::TrackResponse>(link_.Open("Track"));
}

absl::StatusOr<std::string> Client::UploadModel(std::string_view file) const {
  const std::unique_ptr<UntypedStream> stream = link_.Open("UploadModel");
  v1::UploadModelRequest part;
  v1::UploadModelResponse response;
  do {
    part.mutable_data()->assign(file.substr(0, kUploadPartBytes));
    file.remove_prefix(part.data().size());
    part.set_last(file.empty());
  } while (stream->Write(part) && stream->Read(response) && !part.last());
  stream->Close();
  FS_RETURN_IF_ERROR(stream->Finish());
  return response.model_id();
}

absl::Status Client::Backup(const ChunkSink& sink) const {
  return Download(*link_.Open("Backup"), v1::BackupRequest(), sink);
}

absl::Status Client::Export(const v1::ExportRequest& request, const ChunkSink& sink) const {
  return Download(*link_.Open("Export"), request, sink);
}

absl::Status Client::WatchEvents(const v1::WatchEventsRequest& request,
                                 const EventSink& sink) const {
  return Download(*link_.Open("WatchEvents"), request, sink);
}

}  // namespace facespace

#include "server/dispatch/method_table.h"

#include <unordered_map>

#include "core/image/codec.h"
#include "proto/api/wire.h"
#include "server/app/handlers.h"
#include "server/app/names.h"

namespace facespace {
namespace {

constexpr int64_t kMaxSmallPhotoPixels = 1'000'000;
constexpr int64_t kMaxInlinePixels = 40'000;
constexpr size_t kMaxInlineGalleryWeights = 16'000'000;

WorkerPoolKind LeaveTransportThread(WorkerPoolKind pool) {
  return pool == WorkerPoolKind::kInline ? WorkerPoolKind::kSmall : pool;
}

WorkerPoolKind SelectPoolForGallery(WorkerPoolKind pool, const Snapshot& snapshot,
                                    std::string_view name) {
  const GalleryEntry* const gallery =
      snapshot.galleries.Find(snapshot.galleries.FindId(ReadGalleryName(name).value_or("")));
  const size_t face_count = gallery != nullptr ? gallery->face_count : 0;
  const bool is_slow =
      face_count * snapshot.model->matching().dimensions > kMaxInlineGalleryWeights;
  return is_slow ? LeaveTransportThread(pool) : pool;
}

template <typename Request>
WorkerPoolKind SelectPool(WorkerPoolKind pool, const Snapshot& snapshot, const Message& message) {
  [[maybe_unused]] const auto& request = static_cast<const Request&>(message);
  if constexpr (requires { request.input(); }) {
    pool = SelectPoolForInput(pool, snapshot, request.input());
    if constexpr (requires { request.gallery(); }) {
      pool = SelectPoolForGallery(pool, snapshot, request.gallery());
    }
  }
  if constexpr (requires { request.second(); }) {
    pool = SelectPoolForInput(pool, snapshot, request.first());
    pool = SelectPoolForInput(pool, snapshot, request.second());
  }
  return pool;
}

template <typename Request, typename HandlerFactory>
MethodSpec MakeApiMethod(const char* name, HandlerFactory make_handler, AccessRule access,
                         WorkerPoolKind pool) {
  MethodSpec method = MakeMethodSpec<Request>(GetApiDescriptor().FindMethodByName(name), access,
                                              pool, make_handler);
  method.select_pool = SelectPool<Request>;
  if constexpr (requires(const Request& batch) { batch.items_size(); }) {
    method.count_items = [](const Message& batch) {
      return static_cast<const Request&>(batch).items_size();
    };
  }
  method.drops_stale_requests = std::is_same_v<Request, v1::TrackRequest>;
  method.is_poll = std::is_same_v<Request, v1::GetActivityRequest>;
  if constexpr (std::is_same_v<Request, v1::TrackRequest>) {
    method.records_events = [](const Message& frame) {
      return !static_cast<const Request&>(frame).camera().empty();
    };
  }
  return method;
}

template <typename Request, typename Result>
MethodSpec MakeRow(const char* name, app::Handler<Request, Result>* handler, AccessRule access,
                   WorkerPoolKind pool) {
  return MakeApiMethod<Request>(name, [handler] { return handler; }, access, pool);
}

template <typename Request, typename Result>
MethodSpec MakeRow(const char* name, app::StatefulHandler<Request, Result> (*make_handler)(),
                   AccessRule access, WorkerPoolKind pool) {
  return MakeApiMethod<Request>(name, make_handler, access, pool);
}

std::vector<MethodSpec> MakeMethodTable() {
  using enum WorkerPoolKind;
  constexpr AccessRule kRecognise{v1::ROLE_RECOGNISE};
  constexpr AccessRule kEnrol{v1::ROLE_ENROL};
  constexpr AccessRule kGalleryAdmin{v1::ROLE_ADMIN};
  constexpr AccessRule kServerAdmin{v1::ROLE_ADMIN, /*needs_all_galleries=*/true};
  return {
      MakeRow("Enroll", app::Enroll, kEnrol, kSmall),
      MakeRow("Identify", app::Identify, kRecognise, kInline),
      MakeRow("Verify", app::Verify, kRecognise, kInline),
      MakeRow("FaceScore", app::FaceScore, kRecognise, kInline),
      MakeRow("Compare", app::Compare, kRecognise, kInline),
      MakeRow("Detect", app::Detect, kRecognise, kSmall),
      MakeRow("Project", app::Project, kEnrol, kInline),
      MakeRow("Reconstruct", app::Reconstruct, kEnrol, kSmall),
      MakeRow("Explain", app::Explain, kEnrol, kLarge),
      MakeRow("Preview", app::Preview, kRecognise, kSmall),
      MakeRow("EnrollStream", app::EnrollStream, kEnrol, kBulk),
      MakeRow("IdentifyStream", app::IdentifyStream, kRecognise, kBulk),
      MakeRow("Track", app::MakeTrackHandler, kRecognise, kSmall),
      MakeRow("TrackFrame", app::TrackFrame, kRecognise, kSmall),
      MakeRow("CreateGallery", app::CreateGallery, kServerAdmin, kInline),
      MakeRow("ListGalleries", app::ListGalleries, kEnrol, kInline),
      MakeRow("UpdateGallery", app::UpdateGallery, kGalleryAdmin, kInline),
      MakeRow("DeleteGallery", app::DeleteGallery, kGalleryAdmin, kInline),
      MakeRow("CreateSubject", app::CreateSubject, kEnrol, kInline),
      MakeRow("GetSubject", app::GetSubject, kEnrol, kInline),
      MakeRow("ListSubjects", app::ListSubjects, kEnrol, kSmall),
      MakeRow("UpdateSubject", app::UpdateSubject, kEnrol, kInline),
      MakeRow("MergeSubjects", app::MergeSubjects, kEnrol, kInline),
      MakeRow("DeleteSubject", app::DeleteSubject, kEnrol, kInline),
      MakeRow("ListFaces", app::ListFaces, kEnrol, kSmall),
      MakeRow("GetFace", app::GetFace, kEnrol, kSmall),
      MakeRow("DeleteFace", app::DeleteFace, kEnrol, kInline),
      MakeRow("MoveFaces", app::MoveFaces, kEnrol, kInline),
      MakeRow("SearchFaces", app::SearchFaces, kEnrol, kSmall),
      MakeRow("Cluster", app::MakeClusterHandler, kEnrol, kBulk),
      MakeRow("ReviewGallery", app::ReviewGallery, kEnrol, kBulk),
      MakeRow("GetStatus", app::GetStatus, kRecognise, kInline),
      MakeRow("GetMetrics", app::GetMetrics, kRecognise, kInline),
      MakeRow("GetActivity", app::GetActivity, kRecognise, kInline),
      MakeRow("DescribeModel", app::DescribeModel, kEnrol, kSmall),
      MakeRow("ListModels", app::ListModels, kServerAdmin, kInline),
      MakeRow("UploadModel", app::MakeUploadModelHandler, kServerAdmin, kAdmin),
      MakeRow("EstimateModel", app::EstimateModel, kServerAdmin, kAdmin),
      MakeRow("ActivateModel", app::ActivateModel, kServerAdmin, kAdmin),
      MakeRow("DeleteModel", app::DeleteModel, kServerAdmin, kInline),
      MakeRow("CreateKey", app::CreateKey, kServerAdmin, kInline),
      MakeRow("ListKeys", app::ListKeys, kServerAdmin, kInline),
      MakeRow("RevokeKey", app::RevokeKey, kServerAdmin, kInline),
      MakeRow("ListAudit", app::ListAudit, kServerAdmin, kSmall),
      MakeRow("Backup", app::Backup, kServerAdmin, kAdmin),
      MakeRow("Export", app::Export, kGalleryAdmin, kAdmin),
      MakeRow("ListEvents", app::ListEvents, kEnrol, kSmall),
      MakeRow("GetEvent", app::GetEvent, kEnrol, kSmall),
      MakeRow("WatchEvents", app::WatchEvents, kEnrol, kSmall),
      MakeRow("NameEvents", app::NameEvents, kEnrol, kBulk),
      MakeRow("DismissEvents", app::DismissEvents, kEnrol, kBulk),
      MakeRow("ListLastSeen", app::ListLastSeen, kEnrol, kSmall),
      MakeRow("ListCameras", app::ListCameras, kEnrol, kSmall),
      MakeRow("DeleteCamera", app::DeleteCamera, kGalleryAdmin, kAdmin),
      MakeRow("CreateWebhook", app::CreateWebhook, kServerAdmin, kBulk),
      MakeRow("ListWebhooks", app::ListWebhooks, kServerAdmin, kSmall),
      MakeRow("DeleteWebhook", app::DeleteWebhook, kServerAdmin, kBulk),
  };
}

}  // namespace

WorkerPoolKind SelectPoolForInput(WorkerPoolKind pool, const Snapshot& snapshot,
                                  const v1::Input& input) {
  if (input.has_weights()) return pool;
  Size size{input.pixels().width(), input.pixels().height()};
  if (input.has_image()) size = PeekImageSize(input.image()).value_or(Size{});
  const int64_t pixel_count = int64_t{size.width} * size.height;
  if (pixel_count > kMaxSmallPhotoPixels) return WorkerPoolKind::kLarge;
  const bool is_slow = snapshot.model->runs_detector() || pixel_count > kMaxInlinePixels;
  return is_slow ? LeaveTransportThread(pool) : pool;
}

std::span<const MethodSpec> GetApiMethodSpecs() {
  static const std::vector<MethodSpec> kTable = MakeMethodTable();
  return kTable;
}

const MethodSpec* FindMethodSpec(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const MethodSpec*> by_name;
    for (const MethodSpec& method : GetApiMethodSpecs()) by_name[method.name()] = &method;
    return by_name;
  }();
  const auto found = kByName.find(name);
  return found != kByName.end() ? found->second : nullptr;
}

}  // namespace facespace

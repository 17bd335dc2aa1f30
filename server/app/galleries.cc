// Creating, listing, changing and deleting galleries.

#include "server/app/handlers.h"
#include "server/app/idempotency.h"
#include "server/app/names.h"
#include "server/app/paging.h"

namespace facespace::app {
namespace {

absl::Status SetRetention(const v1::Retention& retention, v1::GalleryRecord& gallery) {
  if (!IsValidRetention(retention)) {
    return Error(v1::INVALID_REQUEST,
                 "event_seconds and learned_seconds must be from 0, for ever, to 100 years");
  }
  if (gallery.weights_only() && retention.keep_event_crops()) {
    return Error(v1::INVALID_REQUEST, "keep_event_crops cannot be set on a weights-only gallery");
  }
  gallery.mutable_retention()->MergeFrom(retention);
  gallery.mutable_retention()->DiscardUnknownFields();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PendingWrite<v1::WriteResponse>> CreateGallery(
    const Context& context, const v1::CreateGalleryRequest& request) {
  return WriteIdempotently(
      context, request, request.request_id(), [&](Transaction& transaction, const Principal&) {
        v1::GalleryRecord record;
        record.set_weights_only(request.weights_only());
        FS_RETURN_IF_ERROR(SetRetention(request.retention(), record));
        FS_ASSIGN_OR_RETURN(const GalleryId id,
                            AddGallery(transaction, request.gallery(), std::move(record)));
        transaction.Audit(id, 0, 0);
        return absl::OkStatus();
      });
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> UpdateGallery(
    const Context& context, const v1::UpdateGalleryRequest& request) {
  return WriteIdempotently(context, request, request.request_id(),
                           [&](Transaction& transaction, const Principal& principal) {
                             FS_ASSIGN_OR_RETURN(
                                 const GalleryId id,
                                 FindGallery(transaction.snapshot(), principal, request.gallery()));
                             v1::GalleryRecord record = transaction.snapshot().GalleryRecord(id);
                             FS_RETURN_IF_ERROR(SetRetention(request.retention(), record));
                             transaction.Put(std::move(record));
                             transaction.Audit(id, 0, 0);
                             return absl::OkStatus();
                           });
}

absl::StatusOr<v1::ListGalleriesResponse> ListGalleries(const Context& context,
                                                        const v1::ListGalleriesRequest& request) {
  FS_ASSIGN_OR_RETURN(Page page, ReadPage(request));
  v1::ListGalleriesResponse response;
  context.snapshot->galleries.ForEach(page.first_id, [&](GalleryId id, const GalleryEntry& entry) {
    if (!context.principal.MayUse(id)) return true;
    if (!page.TryAdd(id, response)) return false;
    v1::Gallery& gallery = *response.add_galleries();
    gallery.set_name(entry.name);
    gallery.set_weights_only(entry.weights_only);
    gallery.set_subject_count(static_cast<int32_t>(entry.subjects.size()));
    gallery.set_face_count(static_cast<int32_t>(entry.face_count));
    gallery.set_create_time(entry.create_time);
    *gallery.mutable_retention() = context.snapshot->GalleryRecord(id).retention();
    return true;
  });
  return response;
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> DeleteGallery(
    const Context& context, const v1::DeleteGalleryRequest& request) {
  FS_RETURN_IF_ERROR(ReadName(request.gallery(), "gallery").status());
  return WriteIdempotently(
      context, request, request.request_id(),
      [&](Transaction& transaction, const Principal& principal) {
        FS_ASSIGN_OR_RETURN(const GalleryId id,
                            FindGallery(transaction.snapshot(), principal, request.gallery()));
        const GalleryEntry& gallery = *transaction.snapshot().galleries.Find(id);
        if (gallery.subjects.size() > 0 && !request.force()) {
          return Error(v1::IN_USE, "gallery \"", gallery.name, "\" has ", gallery.subjects.size(),
                       " subjects; set force (--force) to erase them with it");
        }
        if (gallery.name == kDefaultGallery || request.keep_gallery()) {
          transaction.EmptyGallery(id);
        } else {
          transaction.DeleteGallery(id);
        }
        transaction.Audit(id, 0, 0, v1::AuditEntry::EFFECT_EMPTIED_GALLERY);
        return absl::OkStatus();
      });
}

}  // namespace facespace::app

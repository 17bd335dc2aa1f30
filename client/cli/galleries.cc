// The commands that manage galleries.

#include "client/cli/commands.h"
#include "client/cli/times.h"

namespace facespace {
namespace {

absl::StatusOr<v1::Retention> ReadRetention(const Arguments& args) {
  v1::Retention retention;
  if (args.keep_events) {
    FS_ASSIGN_OR_RETURN(const int64_t seconds, ParsePeriod(*args.keep_events, "--keep-events"));
    retention.set_event_seconds(seconds);
  }
  if (args.keep_learned) {
    FS_ASSIGN_OR_RETURN(const int64_t seconds, ParsePeriod(*args.keep_learned, "--keep-learned"));
    retention.set_learned_seconds(seconds);
  }
  if (args.keep_event_crops) retention.set_keep_event_crops(*args.keep_event_crops);
  return retention;
}

}  // namespace

absl::Status RunGalleryList(Session& session) {
  return session.ForEachPage(session.client.ListGalleries, {}, [&](const auto& page) {
    for (const v1::Gallery& gallery : page.galleries()) {
      const v1::Retention& retention = gallery.retention();
      session.Print(gallery, {gallery.name(), FormatCount(gallery.subject_count(), "subject"),
                              FormatCount(gallery.face_count(), "face"),
                              gallery.weights_only() ? "weights only" : "with crops",
                              Cat("events ", FormatPeriod(retention.event_seconds()),
                                  retention.keep_event_crops() ? "" : ", no event crops"),
                              Cat("learned ", FormatPeriod(retention.learned_seconds()))});
    }
  });
}

absl::Status RunGalleryCreate(Session& session) {
  v1::CreateGalleryRequest request;
  request.set_gallery(session.args.name);
  request.set_weights_only(session.args.weights_only);
  FS_ASSIGN_OR_RETURN(*request.mutable_retention(), ReadRetention(session.args));
  return session.PrintConfirmation(session.client.CreateGallery(request),
                                   Cat("Created the gallery ", session.args.name, "."));
}

absl::Status RunGallerySet(Session& session) {
  // An unset shell variable must not shorten the retention of the default gallery.
  if (session.args.name.empty()) return Error(v1::INVALID_REQUEST, "the gallery's NAME is empty");
  v1::UpdateGalleryRequest request;
  request.set_gallery(session.args.name);
  FS_ASSIGN_OR_RETURN(*request.mutable_retention(), ReadRetention(session.args));
  if (request.retention().ByteSizeLong() == 0) {
    return Error(v1::INVALID_REQUEST,
                 "gallery set takes --keep-events, --keep-learned or --[no-]event-crops");
  }
  return session.PrintConfirmation(session.client.UpdateGallery(request),
                                   Cat("Changed the gallery ", session.args.name, "."));
}

absl::Status RunGalleryDelete(Session& session) {
  v1::DeleteGalleryRequest request;
  request.set_gallery(session.args.name);
  request.set_force(session.args.force);
  return session.PrintConfirmation(session.client.DeleteGallery(request),
                                   Cat("Erased the gallery ", session.args.name, "."));
}

}  // namespace facespace

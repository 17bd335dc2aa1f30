// ListFaces and SearchFaces.

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/gallery/subject_search.h"
#include "server/app/faces.h"
#include "server/app/handlers.h"
#include "server/app/paging.h"
#include "server/app/probe.h"
#include "server/app/verdict.h"

namespace facespace::app {
namespace {

// One page of faces, which come subject by subject.
class FacePage {
 public:
  struct Item {
    SubjectId subject_id = 0;
    const SubjectEntry* subject = nullptr;
    const FaceEntry* face = nullptr;
  };

  FacePage(size_t page_size, size_t skip) : page_size_(page_size), skip_(skip) {}

  // Adds the faces of `subject` from the id `first_face` up. Returns whether to go on.
  bool Add(SubjectId id, const SubjectEntry& subject, FaceId first_face = 0) {
    const auto* face = std::ranges::lower_bound(subject.faces, first_face, {}, &FaceEntry::id);
    const size_t skipped = std::min<size_t>(skip_, subject.faces.end() - face);
    skip_ -= skipped;
    // One item more than the page holds shows where the next page starts.
    for (face += skipped; face != subject.faces.end() && items_.size() <= page_size_; ++face) {
      items_.push_back({id, &subject, face});
    }
    return items_.size() <= page_size_;
  }

  // Appends the page to `faces`. Returns the first item of the next page, or null after the last.
  absl::StatusOr<const Item*> Describe(const Context& context,
                                       google::protobuf::RepeatedPtrField<v1::Face>& faces) const {
    std::vector<FaceId> ids(items_.size());
    std::ranges::transform(items_, ids.begin(), [](const Item& item) { return item.face->id; });
    std::map<FaceId, v1::OriginRecord> origins;
    FS_RETURN_IF_ERROR(context.services.state.store().Read(
        [&](Connection& store) { origins = store.ReadOrigins(ids); }));
    size_t page_bytes = 0;
    for (const Item& item : items_) {
      v1::Face face;
      face.set_face_id(item.face->id);
      face.set_weights_only(!item.face->has_crop);
      face.set_subject(item.subject->name);
      DescribeOrigin(origins[item.face->id], face);
      page_bytes += face.ByteSizeLong();
      if (std::cmp_equal(faces.size(), page_size_) || page_bytes > kMaxPageBytes) return &item;
      faces.Add(std::move(face));
    }
    return nullptr;
  }

 private:
  size_t page_size_;
  size_t skip_;
  std::vector<Item> items_;
};

// A page token is the id of the page's first face, preceded in a list of the whole gallery by the
// id of its subject and a full stop.
absl::StatusOr<std::pair<SubjectId, FaceId>> ReadFacePageToken(const std::string& token) {
  const size_t separator = token.find('.');
  SubjectId subject = 0;
  if (separator != std::string::npos) {
    FS_ASSIGN_OR_RETURN(subject, ReadPageToken(token.substr(0, separator)));
  }
  FS_ASSIGN_OR_RETURN(
      const FaceId face,
      ReadPageToken(separator != std::string::npos ? token.substr(separator + 1) : token));
  return std::pair(subject, face);
}

}  // namespace

absl::StatusOr<v1::ListFacesResponse> ListFaces(const Context& context,
                                                const v1::ListFacesRequest& request) {
  const Snapshot& snapshot = *context.snapshot;
  FS_ASSIGN_OR_RETURN(const GalleryId id,
                      FindGallery(snapshot, context.principal, request.gallery()));
  FS_ASSIGN_OR_RETURN(const int page_size, ReadPageSize(request));
  FS_ASSIGN_OR_RETURN(const auto first, ReadFacePageToken(request.page_token()));
  if (request.skip() < 0) return Error(v1::INVALID_REQUEST, "skip must not be negative");
  FacePage page(page_size, request.skip());
  v1::ListFacesResponse response;
  if (request.any_subject()) {
    if (!request.subject().empty())
      return Error(v1::INVALID_REQUEST, "subject must be empty with any_subject");
    const GalleryEntry& gallery = *snapshot.galleries.Find(id);
    gallery.subjects.ForEach(first.first, [&](SubjectId subject, const SubjectEntry& entry) {
      return page.Add(subject, entry, subject == first.first ? first.second : 0);
    });
    response.set_total_size(static_cast<int32_t>(gallery.face_count));
  } else {
    FS_ASSIGN_OR_RETURN(const SubjectRef subject,
                        FindSubject(snapshot, context.principal, request.gallery(),
                                    request.subject(), request.ignore_case()));
    page.Add(subject.id, *subject.entry, first.second);
    response.set_total_size(static_cast<int32_t>(subject.entry->faces.size()));
  }
  FS_ASSIGN_OR_RETURN(const FacePage::Item* const next,
                      page.Describe(context, *response.mutable_faces()));
  if (next != nullptr) {
    response.set_next_page_token(
        Cat(request.any_subject() ? Cat(next->subject_id, ".") : "", next->face->id));
  }
  return response;
}

// The page token is the number of faces on the earlier pages.
absl::StatusOr<v1::SearchFacesResponse> SearchFaces(const Context& context,
                                                    const v1::SearchFacesRequest& request) {
  const Snapshot& snapshot = *context.snapshot;
  FS_ASSIGN_OR_RETURN(const GalleryId id,
                      FindGallery(snapshot, context.principal, request.gallery()));
  const GalleryEntry& gallery = *snapshot.galleries.Find(id);
  FS_ASSIGN_OR_RETURN(const int page_size, ReadPageSize(request));
  FS_ASSIGN_OR_RETURN(const int64_t token, ReadPageToken(request.page_token()));
  FS_ASSIGN_OR_RETURN(const Rules rules,
                      ReadRules(context.principal, request.thresholds(), kDefaultIdentifyRate));
  FS_ASSIGN_OR_RETURN(const ProbeFace probe,
                      ReadProbe(context, request.input(), FaceChoice::kLargest));
  v1::SearchFacesResponse response;
  if (probe.face) *response.mutable_box() = ToProto(probe.face->box);
  response.set_model_id(snapshot.model->id());
  response.set_revision(snapshot.head.revision());
  if (!IsFace(probe, rules.max_face_distance)) return response;

  const int64_t skip = std::max<int64_t>(token, 0);
  FacePage page(page_size, skip);
  const std::vector<SubjectId> subjects = context.services.metrics.Time(Stage::kSearch, [&] {
    return FindMatchingSubjects(*gallery.index, probe.projection.weights, rules.criteria);
  });
  for (const SubjectId subject : subjects) {
    const SubjectEntry& entry = *gallery.subjects.Find(subject);
    page.Add(subject, entry);
    response.set_total_size(response.total_size() + static_cast<int32_t>(entry.faces.size()));
  }
  FS_ASSIGN_OR_RETURN(const FacePage::Item* const next,
                      page.Describe(context, *response.mutable_faces()));
  if (next != nullptr) response.set_next_page_token(Cat(skip + response.faces_size()));
  return response;
}

}  // namespace facespace::app

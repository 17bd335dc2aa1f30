// Consistency checks on the contents of a gallery.

#ifndef FACESPACE_CORE_GALLERY_REVIEW_H_
#define FACESPACE_CORE_GALLERY_REVIEW_H_

#include <optional>
#include <span>
#include <vector>

#include "core/gallery/gallery.h"

namespace facespace {

struct EnrollmentWarnings {
  std::optional<Candidate> looks_like;  // Another subject that the face matches.
  bool unlike_own = false;              // The face is an outlier among the subject's other faces.
};

// Checks a face that is about to be added to `subject`, which need not exist. `hits` are the face's
// nearest subjects, as SearchNeighbors or PendingGallery gives them.
EnrollmentWarnings CheckEnrollment(const Gallery& gallery, std::vector<Hit> hits, SubjectId subject,
                                   std::span<const float> weights);

struct DistanceSamples {
  std::vector<float> impostors;  // From a face to the nearest other subject. Sorted.
  std::vector<float> genuine;    // From a face to the rest of its own subject. Sorted.
};

// Samples up to 256 faces, evenly over the subjects.
DistanceSamples SampleDistances(const Gallery& gallery);

// `face` of `subject` matches `other`.
struct DuplicateSubjects {
  SubjectId subject = 0;
  FaceId face = 0;
  Candidate other;
};

// A face that is an outlier in its own subject, or matches another subject better.
struct SuspectFace {
  SubjectId subject = 0;
  FaceId face = 0;
  EnrollmentWarnings warnings;
};

struct Review {
  // Nearest first, each pair once and under its lower id. Most faces of each subject point to the
  // other. A pair may recur on a later page.
  std::vector<DuplicateSubjects> duplicates;
  std::vector<SuspectFace> suspect_faces;
  size_t checked_face_count = 0;
  SubjectId next = 0;  // The first subject of the next page, or 0 after the last.
};

// Checks about one second's worth of subjects, from `first` up, against the whole gallery. Checks
// the newest 64 faces of each.
Review ReviewGallery(const Gallery& gallery, SubjectId first = 0);

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_REVIEW_H_

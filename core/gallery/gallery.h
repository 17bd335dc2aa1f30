// A set of enrolled faces, and the decisions on a probe. Subjects and faces are identified by id.

#ifndef FACESPACE_CORE_GALLERY_GALLERY_H_
#define FACESPACE_CORE_GALLERY_GALLERY_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/model/model.h"
#include "core/search/hit.h"

namespace facespace {

class Index;
class IndexWriter;
class MatchDecider;

struct Candidate {
  SubjectId subject = 0;
  FaceId face = 0;     // The subject's nearest face.
  float distance = 0;  // In the model's metric.
  float score = 0;     // In [0, 1], decreasing with distance.

  bool operator==(const Candidate&) const = default;
};

struct Criteria {
  double false_match_rate = 0.01;       // The fraction of impostors that may match, in (0, 1).
  std::optional<float> max_distance{};  // If set, a fixed threshold that replaces the rate.
  int top_k = 0;                        // The number of candidates to return.
  SubjectFilter filter{};               // If set, restricts the search to subjects that it accepts.
  std::optional<size_t> filtered_count{};  // How many `filter` accepts. Estimated if absent.
  SubjectId excluded = 0;                  // Identify answers as if this subject were not enrolled.
};

struct Decision {
  std::optional<Candidate> match;
  std::vector<Candidate> candidates;  // The `top_k` nearest subjects, ties by face id.
  std::vector<SubjectId> ambiguous;   // Set, without a match, if the face fits several subjects.
  float threshold = 0;                // The greatest distance that would have matched.

  bool operator==(const Decision&) const = default;
};

struct Probe {
  std::span<const float> weights;
  const Criteria* criteria = nullptr;
};

// An immutable, thread-safe snapshot. Its results depend only on the model and on its faces, not on
// the order in which they were added. Every weight vector must be finite and of the model's length.
class Gallery {
 public:
  size_t face_count() const;
  size_t subject_count() const { return subject_count_; }

  Decision Identify(std::span<const float> weights, const Criteria& criteria) const;

  // Equivalent to Identify for each probe, with one scan on the calling thread.
  std::vector<Decision> IdentifyBatch(std::span<const Probe> probes) const;

  // The only candidate is `subject`, regardless of `top_k`. There is none if it has no face.
  Decision Verify(SubjectId subject, std::span<const float> weights,
                  const Criteria& criteria) const;

  // Verify for two faces that are not enrolled. The only candidate has no ids.
  Decision Compare(std::span<const float> first, std::span<const float> second,
                   const Criteria& criteria) const;

  // Takes the faces of one photo and their decisions. Where several match one subject, removes the
  // match of all but the most similar, unless a face also passes Verify or is a match for that most
  // similar face, as in a mirror or a poster.
  void ResolveSharedMatches(std::span<const std::span<const float>> faces,
                            std::span<Decision> decisions) const;

  // The remaining members use types that are not installed.
  const Index& index() const { return *index_; }
  const MatchDecider& decider() const { return *decider_; }
  const Index& GetIndexOf(SubjectId subject) const;
  // `hits` are the nearest subjects, in order.
  Decision Decide(std::vector<Hit> hits, std::span<const float> weights,
                  const Criteria& criteria) const;

 private:
  friend class GalleryWriter;
  friend class PendingGallery;

  Gallery(std::shared_ptr<const Index> index, std::shared_ptr<const MatchDecider> decider);

  size_t CountSearchedSubjects(const Criteria& criteria, size_t hit_count) const;
  Candidate ToCandidate(const Hit& hit) const;
  Decision DecideClaim(const Hit& hit, float threshold) const;

  std::shared_ptr<const Index> index_;
  std::shared_ptr<const Index> overlay_;  // Of a PendingGallery.
  SubjectFilter is_in_overlay_;
  std::shared_ptr<const MatchDecider> decider_;
  size_t subject_count_;
};

// The single writer of a gallery. Not thread-safe. It never modifies a published snapshot.
class GalleryWriter {
 public:
  explicit GalleryWriter(const std::shared_ptr<const Model>& model)
      : GalleryWriter(model->calibration()) {}
  explicit GalleryWriter(std::shared_ptr<const Calibration> calibration);
  GalleryWriter(GalleryWriter&& other) noexcept;
  GalleryWriter& operator=(GalleryWriter&& other) noexcept;
  ~GalleryWriter();

  // Ids are positive. Faces may be added in any order, and a removed face may be added again under
  // another subject. Copies `weights`.
  void Add(SubjectId subject, FaceId face, std::span<const float> weights);
  void Remove(SubjectId subject, FaceId face);

  // Returns the current state. The cost is proportional to the changes since the last call.
  std::shared_ptr<const Gallery> Publish();

 private:
  std::unique_ptr<IndexWriter> index_;
  std::shared_ptr<const MatchDecider> decider_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_GALLERY_H_

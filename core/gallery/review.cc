#include "core/gallery/review.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/gallery/match_decider.h"
#include "core/gallery/outlier.h"

namespace facespace {
namespace {

constexpr double kWarningRate = 0.01;
constexpr double kMinReviewRate = 0.002;

constexpr size_t kSampledFaceCount = 256;
constexpr size_t kMaxReviewedFacesPerSubject = 64;
constexpr size_t kMaxReviewedFaces = 16384;
constexpr size_t kMaxReverseCheckedFaces = 5;

struct EnrolledFace {
  SubjectId subject;
  FaceRow row;
};

// Returns the number of probes that can be searched in about a second.
size_t EstimateProbeBudget(const Gallery& gallery) {
  const Matching& matching = gallery.index().matching();
  const double products_per_second = matching.reduction == Reduction::kSubspace ? 2e9 : 4e10;
  const double products_per_probe =
      static_cast<double>(gallery.face_count() + 1) * (matching.dimensions + 32);
  return std::clamp<size_t>(static_cast<size_t>(products_per_second / products_per_probe), 16,
                            kMaxReviewedFaces);
}

// A review tests every subject, so its rate falls as the gallery grows.
double ComputeReviewRate(const Gallery& gallery) {
  return std::clamp(0.5 / static_cast<double>(gallery.index().subject_count() + 1), kMinReviewRate,
                    kWarningRate);
}

Criteria MakeCriteriaExcluding(SubjectId subject, double rate) {
  return {.false_match_rate = rate, .top_k = 1, .excluded = subject};
}

void AppendNewestFaces(const Index& index, SubjectId subject, size_t max_count,
                       std::vector<EnrolledFace>& faces) {
  const std::span<const FaceRow> rows = index.GetFaces(subject);
  for (const FaceRow& row : rows.last(std::min(max_count, rows.size()))) {
    faces.push_back({subject, row});
  }
}

// Identifies each face as if its own subject were not enrolled.
std::vector<Decision> IdentifyAsImpostors(const Gallery& gallery,
                                          std::span<const EnrolledFace> faces) {
  std::vector<Criteria> criteria(faces.size());
  std::vector<Probe> probes(faces.size());
  for (size_t i = 0; i < faces.size(); ++i) {
    criteria[i] = MakeCriteriaExcluding(faces[i].subject, ComputeReviewRate(gallery));
    probes[i] = {gallery.index().Weights(faces[i].row), &criteria[i]};
  }
  return gallery.IdentifyBatch(probes);
}

std::optional<Candidate> GetMatchingSubject(const Decision& decision) {
  if (!decision.match && decision.ambiguous.empty()) return std::nullopt;
  return decision.candidates.front();
}

// Returns the similarity that five in six genuine pairs reach, but at most a normalised score that
// impostors hardly do. All faces of a look-alike pass the match threshold together, and not this.
double GetMinTypicalSimilarity(const Calibration& calibration) {
  constexpr float kMaxNormalizedScore = 4;
  const v1::MatchCalibration& parameters = calibration.parameters();
  return std::min(parameters.genuine_mean() - parameters.genuine_deviation(),
                  parameters.impostor_origin() + kMaxNormalizedScore * parameters.impostor_scale());
}

// A single misplaced face attracts all faces of its true subject. A real duplicate differs in that
// the matched face is typical of both, and most faces of `other` are nearest to `subject` too.
bool IsMutualMatch(const Gallery& gallery, SubjectId subject, const Candidate& other) {
  const Index& index = gallery.index();
  const FaceRow& matched =
      *std::ranges::lower_bound(index.GetFaces(other.subject), other.face, {}, &FaceRow::face);
  const Calibration& calibration = gallery.decider().calibration();
  const FaceView face = ViewEnrolledFace(calibration, index, matched);
  if (SubjectSample(gallery, other.subject, other.face).IsOutlier(face) ||
      SubjectSample(gallery, subject).MeasureMeanSimilarity(face) <
          GetMinTypicalSimilarity(calibration)) {
    return false;
  }
  std::vector<EnrolledFace> faces;
  AppendNewestFaces(index, other.subject, kMaxReverseCheckedFaces, faces);
  const auto points_back = [&](const Decision& decision) {
    return decision.candidates.front().subject == subject ||
           std::ranges::contains(decision.ambiguous, subject);
  };
  return 2 * std::ranges::count_if(IdentifyAsImpostors(gallery, faces), points_back) >
         std::ssize(faces);
}

// Returns the pairs for which most checked faces of one subject are among `matches`.
std::vector<DuplicateSubjects> FindDuplicates(const Gallery& gallery,
                                              std::vector<DuplicateSubjects> matches) {
  std::ranges::stable_sort(matches, {}, [](const auto& match) { return match.other.distance; });
  std::map<std::pair<SubjectId, SubjectId>, size_t> votes;
  for (const DuplicateSubjects& match : matches) ++votes[{match.subject, match.other.subject}];
  std::vector<DuplicateSubjects> duplicates;
  for (DuplicateSubjects match : matches) {
    const size_t checked_count =
        std::min(gallery.index().GetFaces(match.subject).size(), kMaxReviewedFacesPerSubject);
    // Resetting the votes tests each direction of a pair once.
    if (2 * std::exchange(votes[{match.subject, match.other.subject}], 0) <= checked_count ||
        !IsMutualMatch(gallery, match.subject, match.other)) {
      continue;
    }
    votes[{match.other.subject, match.subject}] = 0;
    if (match.subject > match.other.subject) {
      std::swap(match.subject, match.other.subject);
      std::swap(match.face, match.other.face);
    }
    duplicates.push_back(match);
  }
  return duplicates;
}

}  // namespace

EnrollmentWarnings CheckEnrollment(const Gallery& gallery, std::vector<Hit> hits, SubjectId subject,
                                   std::span<const float> weights) {
  const Criteria criteria = MakeCriteriaExcluding(subject, kWarningRate);
  return {GetMatchingSubject(gallery.Decide(std::move(hits), weights, criteria)),
          SubjectSample(gallery, subject)
              .IsOutlier(ViewProbe(gallery.decider().calibration(), weights))};
}

DistanceSamples SampleDistances(const Gallery& gallery) {
  const Index& index = gallery.index();
  const size_t count = std::min(kSampledFaceCount, EstimateProbeBudget(gallery));
  const size_t stride = index.subject_count() / count + 1;
  const size_t faces_per_subject =
      std::max<size_t>(count / std::max<size_t>(index.subject_count(), 1), 1);
  std::vector<EnrolledFace> faces;
  size_t visited_count = 0;
  index.ForEachSubject(0, [&](SubjectId subject) {
    if (visited_count++ % stride == 0) AppendNewestFaces(index, subject, faces_per_subject, faces);
    return true;
  });

  DistanceSamples samples;
  for (const Decision& decision : IdentifyAsImpostors(gallery, faces)) {
    if (!decision.candidates.empty()) samples.impostors.push_back(decision.candidates[0].distance);
  }
  for (const auto& [subject, row] : faces) {
    if (const auto hit = index.MeasureExcluding(subject, row.face, index.Weights(row))) {
      samples.genuine.push_back(hit->distance);
    }
  }
  std::ranges::sort(samples.impostors);
  std::ranges::sort(samples.genuine);
  return samples;
}

Review ReviewGallery(const Gallery& gallery, SubjectId first) {
  const Index& index = gallery.index();
  const size_t budget = EstimateProbeBudget(gallery);
  Review review;
  std::vector<EnrolledFace> faces;
  index.ForEachSubject(first, [&](SubjectId subject) {
    if (faces.size() >= budget) {
      review.next = subject;
      return false;
    }
    AppendNewestFaces(index, subject, kMaxReviewedFacesPerSubject, faces);
    return true;
  });
  review.checked_face_count = faces.size();

  const std::vector<Decision> decisions = IdentifyAsImpostors(gallery, faces);
  std::vector<DuplicateSubjects> matches;
  for (size_t i = 0; i < faces.size(); ++i) {
    const auto& [subject, row] = faces[i];
    const FaceView face = ViewEnrolledFace(gallery.decider().calibration(), index, row);
    const SubjectSample own(gallery, subject, row.face);
    const EnrollmentWarnings warnings{GetMatchingSubject(decisions[i]), own.IsOutlier(face)};
    if (warnings.looks_like) matches.push_back({subject, row.face, *warnings.looks_like});
    const bool is_misplaced =
        warnings.looks_like && !own.empty() &&
        SubjectSample(gallery, warnings.looks_like->subject).MeasureMeanSimilarity(face) >
            own.MeasureMeanSimilarity(face);
    if (warnings.unlike_own || is_misplaced) {
      review.suspect_faces.push_back({subject, row.face, warnings});
    }
  }
  review.duplicates = FindDuplicates(gallery, std::move(matches));

  // Between duplicates, a face is as likely to be nearer to the other subject as to its own.
  std::set<std::pair<SubjectId, SubjectId>> pairs;
  for (const DuplicateSubjects& pair : review.duplicates)
    pairs.emplace(pair.subject, pair.other.subject);
  std::erase_if(review.suspect_faces, [&](const SuspectFace& face) {
    return !face.warnings.unlike_own &&
           pairs.contains(std::minmax(face.subject, face.warnings.looks_like->subject));
  });
  return review;
}

}  // namespace facespace

#include "core/gallery/gallery.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <utility>

#include "core/gallery/match_decider.h"
#include "core/search/distance.h"

namespace facespace {
namespace {

// The number of other subjects from which Verify estimates the setting's shift.
constexpr size_t kVerifyReferenceCount = 64;

// Bounds the cost of counting the subjects that a filter accepts.
constexpr size_t kMaxCountedSubjects = 512;

// The rate at which a second face in a photo must prove that it shows the same person.
constexpr double kSharedMatchRate = 0.001;

SearchOptions MakeSearchOptions(const Criteria& criteria) {
  const int min_count = criteria.max_distance ? 1 : MatchDecider::kNeighborCount;
  SearchOptions options{.top_k = std::max(criteria.top_k, min_count), .filter = criteria.filter};
  if (criteria.excluded != 0 && options.top_k < std::numeric_limits<int>::max()) ++options.top_k;
  if (criteria.max_distance && criteria.top_k <= 0) options.max_distance = *criteria.max_distance;
  return options;
}

}  // namespace

Gallery::Gallery(std::shared_ptr<const Index> index, std::shared_ptr<const MatchDecider> decider)
    : index_(std::move(index)),
      decider_(std::move(decider)),
      subject_count_(index_->subject_count()) {}

size_t Gallery::face_count() const { return index_->face_count(); }

const Index& Gallery::GetIndexOf(SubjectId subject) const {
  return overlay_ && is_in_overlay_(subject) ? *overlay_ : *index_;
}

Decision Gallery::Identify(std::span<const float> weights, const Criteria& criteria) const {
  return Decide(index_->Search(weights, MakeSearchOptions(criteria)), weights, criteria);
}

std::vector<Decision> Gallery::IdentifyBatch(std::span<const Probe> probes) const {
  std::vector<Query> queries;
  queries.reserve(probes.size());
  for (const Probe& probe : probes) {
    queries.push_back({probe.weights, MakeSearchOptions(*probe.criteria)});
  }
  std::vector<Decision> decisions;
  decisions.reserve(probes.size());
  for (std::vector<Hit>& hits : index_->SearchBatch(queries)) {
    const Probe& probe = probes[decisions.size()];
    decisions.push_back(Decide(std::move(hits), probe.weights, *probe.criteria));
  }
  return decisions;
}

Decision Gallery::Verify(SubjectId subject, std::span<const float> weights,
                         const Criteria& criteria) const {
  const std::optional<Hit> hit = index_->Measure(subject, weights);
  if (!hit) return {};
  if (criteria.max_distance) return DecideClaim(*hit, *criteria.max_distance);

  const Calibration& calibration = decider_->calibration();
  const FaceView probe = ViewProbe(calibration, weights);
  // Subjects with adjacent ids are the most likely to share the claimed subject's camera.
  const SubjectId first = std::max<SubjectId>(subject - kVerifyReferenceCount / 2, 0);
  std::vector<Neighbor> others;
  const auto add = [&](SubjectId other) {
    if (other != subject) {
      others.push_back(
          MeasureNeighbor(calibration, probe, *index_, *index_->Measure(other, weights)));
    }
    return others.size() < kVerifyReferenceCount;
  };
  index_->ForEachSubject(first, add);
  if (others.size() < kVerifyReferenceCount) {
    index_->ForEachSubject(0, [&](SubjectId other) { return other < first && add(other); });
  }
  const Neighbor claimed = MeasureNeighbor(calibration, probe, *index_, *hit);
  const double rate = criteria.false_match_rate;
  MatchDecision result = decider_->Verify(claimed, others, rate);
  // A large gallery measures the setting better than the prior does. Only a borderline claim pays
  // for that search.
  if (result.match_count == 0 && decider_->CanMatch(claimed, rate)) {
    const Decision identified = Identify(weights, {.false_match_rate = rate});
    if (identified.match && identified.match->subject == subject) {
      result.threshold = std::max(identified.threshold, hit->distance);
    }
  }
  return DecideClaim(*hit, result.threshold);
}

Decision Gallery::Compare(std::span<const float> first, std::span<const float> second,
                          const Criteria& criteria) const {
  const Hit hit{.distance = MeasurePair(index_->matching(), first, second)};
  if (criteria.max_distance) return DecideClaim(hit, *criteria.max_distance);
  const Calibration& calibration = decider_->calibration();
  // The face with the higher quality penalty acts as the probe, which makes Compare symmetric.
  if (Dot(first, first) < Dot(second, second)) std::swap(first, second);
  const Neighbor claimed = MeasureNeighbor(calibration, ViewProbe(calibration, second),
                                           std::array{ViewProbe(calibration, first)}, hit.distance);
  return DecideClaim(hit, decider_->Verify(claimed, {}, criteria.false_match_rate).threshold);
}

void Gallery::ResolveSharedMatches(std::span<const std::span<const float>> faces,
                                   std::span<Decision> decisions) const {
  if (faces.size() < 2) return;
  std::map<SubjectId, std::vector<size_t>> faces_by_subject;
  for (size_t i = 0; i < faces.size(); ++i) {
    if (decisions[i].match) faces_by_subject[decisions[i].match->subject].push_back(i);
  }
  const Calibration& calibration = decider_->calibration();
  const auto compute_score = [&](size_t i) {
    const Candidate& match = *decisions[i].match;
    return decider_->NormalizeScore(MeasureNeighbor(calibration, ViewProbe(calibration, faces[i]),
                                                    *index_,
                                                    {match.subject, match.face, match.distance}));
  };
  const Criteria strict{.false_match_rate = kSharedMatchRate};
  for (const auto& [subject, indices] : faces_by_subject) {
    const size_t best = std::ranges::max(indices, {}, compute_score);
    for (const size_t i : indices) {
      if (i != best && !Compare(faces[best], faces[i], strict).match &&
          !Verify(subject, faces[i], strict).match) {
        decisions[i].match.reset();
      }
    }
  }
}

Candidate Gallery::ToCandidate(const Hit& hit) const {
  return {hit.subject, hit.face, hit.distance, decider_->ComputeDisplayScore(hit.distance)};
}

// A lower count gives a stricter threshold, so a partial count is safe.
size_t Gallery::CountSearchedSubjects(const Criteria& criteria, size_t hit_count) const {
  if (hit_count < MatchDecider::kNeighborCount) return hit_count;
  if (!criteria.filter) {
    const bool has_excluded = !GetIndexOf(criteria.excluded).GetFaces(criteria.excluded).empty();
    return subject_count_ - (has_excluded ? 1 : 0);
  }
  if (criteria.filtered_count) return *criteria.filtered_count;
  size_t visited_count = 0;
  size_t accepted_count = 0;
  index_->ForEachSubject(0, [&](SubjectId subject) {
    accepted_count += criteria.filter(subject) ? 1 : 0;
    return ++visited_count < kMaxCountedSubjects;
  });
  return std::max(accepted_count, hit_count);
}

Decision Gallery::Decide(std::vector<Hit> hits, std::span<const float> weights,
                         const Criteria& criteria) const {
  std::erase_if(hits, [&](const Hit& hit) { return hit.subject == criteria.excluded; });
  MatchDecision result;
  if (criteria.max_distance) {
    result.threshold = *criteria.max_distance;
    result.match_count = !hits.empty() && hits[0].distance <= result.threshold ? 1 : 0;
  } else {
    const Calibration& calibration = decider_->calibration();
    const FaceView probe = ViewProbe(calibration, weights);
    std::array<Neighbor, MatchDecider::kNeighborCount> neighbors;
    const size_t count = std::min(hits.size(), neighbors.size());
    for (size_t i = 0; i < count; ++i) {
      neighbors[i] = MeasureNeighbor(calibration, probe, GetIndexOf(hits[i].subject), hits[i]);
    }
    result = decider_->Identify(std::span(neighbors).first(count),
                                CountSearchedSubjects(criteria, count), criteria.false_match_rate);
  }
  Decision decision;
  decision.threshold = result.threshold;
  if (result.match_count == 1) {
    decision.match = ToCandidate(hits[0]);
  } else {
    for (size_t i = 0; i < result.match_count; ++i) decision.ambiguous.push_back(hits[i].subject);
  }
  hits.resize(std::clamp<ptrdiff_t>(criteria.top_k, 0, std::ssize(hits)));
  for (const Hit& hit : hits) decision.candidates.push_back(ToCandidate(hit));
  return decision;
}

Decision Gallery::DecideClaim(const Hit& hit, float threshold) const {
  Decision decision;
  decision.threshold = threshold;
  decision.candidates = {ToCandidate(hit)};
  if (hit.distance <= threshold) decision.match = decision.candidates.front();
  return decision;
}

GalleryWriter::GalleryWriter(std::shared_ptr<const Calibration> calibration)
    : index_(std::make_unique<IndexWriter>(calibration->matching())),
      decider_(std::make_shared<const MatchDecider>(std::move(calibration))) {}

GalleryWriter::GalleryWriter(GalleryWriter&& other) noexcept = default;
GalleryWriter& GalleryWriter::operator=(GalleryWriter&& other) noexcept = default;
GalleryWriter::~GalleryWriter() = default;

void GalleryWriter::Add(SubjectId subject, FaceId face, std::span<const float> weights) {
  index_->Add(subject, face, weights);
}

void GalleryWriter::Remove(SubjectId subject, FaceId face) { index_->Remove(subject, face); }

std::shared_ptr<const Gallery> GalleryWriter::Publish() {
  return std::make_shared<const Gallery>(
      Gallery(std::make_shared<const Index>(index_->Publish()), decider_));
}

}  // namespace facespace

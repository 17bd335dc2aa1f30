// Agglomerative clustering by average linkage. A round searches an index of the groups' mean faces
// for candidate pairs, and merges those that the decider accepts, most similar first. Rounds
// repeat, since the nearest few neighbours of a large group's faces do not connect all of it.

#include "core/gallery/clustering.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <queue>
#include <ranges>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/gallery/subject_search.h"
#include "core/search/distance.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// A uniform sample of up to this many faces stands for a group.
constexpr size_t kMaxGroupSample = 10;

// How many of a group's neighbours may be the same person before the runners-up begin. The second
// depth is for the groups whose runners-up at the first were too similar to be other people.
constexpr size_t kSearchDepths[] = {8, 256};
constexpr int kMaxRoundsPerDepth = 8;

constexpr size_t kMaxLinksPerGroup = 8;
constexpr size_t kGroupsPerShard = 256;
constexpr size_t kLinksPerCancellationCheck = 64;

// A person with very many photos leaves no runner-up in sight. Their neighbours are then decided as
// by Compare, at the rates of the Benjamini-Hochberg procedure: if k of n groups match at a rate of
// kDenseDiscoveryRate * k / n, chance explains at most that share of them, and hardly the nearest.
constexpr size_t kMinDenseNeighbors = 8;
constexpr double kDenseDiscoveryRate = 0.1;
constexpr double kMaxDensePairRate = 0.001;

// Fibonacci hashing. The faces with the lowest keys are a sample that survives merging.
uint32_t GetSampleKey(int face) { return static_cast<uint32_t>(face) * 2'654'435'769U; }

// A pair of groups that may merge. It is out of date once either has grown.
struct GroupLink {
  bool operator<(const GroupLink& other) const {
    return std::tie(score, first, second) < std::tie(other.score, other.first, other.second);
  }

  float score = 0;
  int first = 0;  // A face of the group whose search found the link.
  int second = 0;
  int face_count = 0;  // Of both groups.
};

// A group is identified by one of its faces, the root of a disjoint-set forest.
class Clusterer {
 public:
  Clusterer(const MatchDecider& decider, std::span<const UnlabelledFace> faces,
            const ClusteringOptions& options)
      : decider_(decider), calibration_(decider.calibration()), options_(options) {
    std::map<int64_t, int> first_faces;
    for (int i = 0; i < std::ssize(faces); ++i) {
      faces_.push_back(
          {ViewProbe(calibration_, faces[i].weights), Dot(faces[i].weights, faces[i].weights)});
      groups_.push_back({.parent = i, .sample = {i}});
      if (faces[i].known_group == 0) continue;
      const int first = first_faces.try_emplace(faces[i].known_group, i).first->second;
      if (first != i) Merge(FindRoot(first), i);
    }
  }

  absl::StatusOr<std::vector<std::vector<int>>> Run() {
    for (const size_t depth : kSearchDepths) {
      depth_ = depth;
      for (int round = 0; round < kMaxRoundsPerDepth; ++round) {
        FS_ASSIGN_OR_RETURN(std::vector<GroupLink> links, FindLinks());
        if (links.empty()) break;
        FS_RETURN_IF_ERROR(MergeLinked(std::move(links)));
      }
      for (Group& group : groups_)
        group.needs_search = group.needs_search || group.needs_deeper_search;
    }
    std::vector<std::vector<int>> result;
    std::vector<int> result_indices(groups_.size(), -1);
    for (int face = 0; face < std::ssize(groups_); ++face) {
      int& index = result_indices[FindRoot(face)];
      if (index < 0) {
        index = static_cast<int>(result.size());
        result.emplace_back();
      }
      result[index].push_back(face);
    }
    std::ranges::stable_sort(result, std::greater(),
                             [](const auto& group) { return group.size(); });
    return result;
  }

 private:
  struct Face {
    FaceView view;
    double squared_length = 0;
  };

  struct Group {
    int parent = 0;
    int face_count = 1;
    bool needs_search = true;  // It has changed since its last search.
    bool needs_deeper_search = false;
    double dense_rate = 0;  // From its last search.
    std::vector<int> sample;
    std::optional<Neighbor> runner_up{};  // The nearest group that its last search did not accept.
  };

  int FindRoot(int face) {
    while (groups_[face].parent != face) {
      face = groups_[face].parent = groups_[groups_[face].parent].parent;
    }
    return face;
  }

  void Merge(int first, int second) {
    if (groups_[first].face_count < groups_[second].face_count) std::swap(first, second);
    Group& kept = groups_[first];
    Group& absorbed = groups_[second];
    absorbed.parent = first;
    kept.face_count += absorbed.face_count;
    kept.needs_search = true;
    kept.sample.append_range(std::exchange(absorbed.sample, {}));
    std::ranges::sort(kept.sample, {}, GetSampleKey);
    kept.sample.resize(std::min(kept.sample.size(), kMaxGroupSample));
  }

  // As in Gallery::Compare, the face with the higher quality penalty acts as the probe.
  Neighbor MeasureFaces(int first, int second) const {
    if (faces_[first].squared_length < faces_[second].squared_length) std::swap(first, second);
    const FaceView& enrolled = faces_[first].view;
    const FaceView& probe = faces_[second].view;
    return MeasureNeighbor(calibration_, probe, std::array{enrolled},
                           MeasurePair(calibration_.matching(), enrolled.weights, probe.weights));
  }

  // The mean over all pairs of the two samples, which is decided on as one pair of faces.
  Neighbor MeasureGroups(int first, int second) const {
    const std::vector<int>& first_sample = groups_[first].sample;
    const std::vector<int>& second_sample = groups_[second].sample;
    const auto pair_count = static_cast<float>(first_sample.size() * second_sample.size());
    Neighbor mean;
    for (const int i : first_sample) {
      for (const int j : second_sample) {
        const Neighbor pair = MeasureFaces(i, j);
        mean.distance += pair.distance / pair_count;
        mean.cohort_bias += pair.cohort_bias / pair_count;
        mean.quality_penalty += pair.quality_penalty / pair_count;
      }
    }
    return mean;
  }

  GroupLink MakeLink(int first, int second, const Neighbor& neighbor) const {
    return {static_cast<float>(decider_.NormalizeScore(neighbor)), first, second,
            groups_[first].face_count + groups_[second].face_count};
  }

  // Returns the pair rate at which many of `neighbors` match, or 0.
  double FindDenseRate(std::span<const Neighbor> neighbors) const {
    for (size_t count = neighbors.size(); count >= kMinDenseNeighbors; --count) {
      const double rate =
          std::min(kMaxDensePairRate, kDenseDiscoveryRate * static_cast<double>(count) /
                                          static_cast<double>(group_count_));
      if (decider_.Verify(neighbors[count - 1], {}, rate).match_count > 0) return rate;
    }
    return 0;
  }

  // Identifies the group `root` among the groups of `hits`, and appends a link to each that
  // matches.
  void DecideLinks(int root, std::span<const Hit> hits, std::vector<GroupLink>& links) {
    std::vector<std::pair<GroupLink, Neighbor>> candidates;
    for (const Hit& hit : hits) {
      const auto other = static_cast<int>(hit.subject - 1);
      if (other == root) continue;
      const Neighbor neighbor = MeasureGroups(root, other);
      candidates.emplace_back(MakeLink(root, other, neighbor), neighbor);
    }
    std::ranges::sort(candidates, [](const auto& a, const auto& b) { return b.first < a.first; });
    const auto neighbors = std::ranges::to<std::vector>(std::views::values(candidates));
    const size_t count = CountMatchingNeighbors(decider_, neighbors, depth_, group_count_ - 1,
                                                options_.false_merge_rate);
    // Until the clear merges are done, an impostor near one person is near all of their faces.
    groups_[root].dense_rate = depth_ > kSearchDepths[0] ? FindDenseRate(neighbors) : 0;
    const size_t link_count =
        groups_[root].dense_rate > 0 ? kMinDenseNeighbors : std::min(count, kMaxLinksPerGroup);
    for (size_t i = 0; i < link_count; ++i) links.push_back(candidates[i].first);
    groups_[root].runner_up =
        count < neighbors.size() ? std::optional(neighbors[count]) : std::nullopt;
    groups_[root].needs_deeper_search =
        neighbors.size() > depth_ &&
        decider_.CanMatch(neighbors[depth_], 1 / static_cast<double>(group_count_));
  }

  // Decides `link` again for the groups that it now joins, against the same runner-up.
  std::optional<GroupLink> UpdateLink(const GroupLink& link, int first, int second) const {
    std::vector<Neighbor> neighbors = {MeasureGroups(first, second)};
    if (const auto& runner_up = groups_[link.first].runner_up) neighbors.push_back(*runner_up);
    const double dense_rate = groups_[link.first].dense_rate;
    const bool is_match =
        IsMatchingNeighbor(decider_, neighbors, group_count_ - 1, options_.false_merge_rate) ||
        (dense_rate > 0 && decider_.Verify(neighbors[0], {}, dense_rate).match_count > 0);
    if (!is_match) return std::nullopt;
    GroupLink updated = MakeLink(first, second, neighbors[0]);
    updated.first = link.first;
    return updated;
  }

  std::vector<float> ComputeMeanFace(const Group& group) const {
    std::vector<float> mean(calibration_.matching().dimensions);
    for (const int face : group.sample) {
      const std::span<const float> weights = faces_[face].view.weights;
      const double scale = GetNormalizationScale(calibration_.matching().metric, weights) /
                           static_cast<double>(group.sample.size());
      for (size_t i = 0; i < mean.size(); ++i) mean[i] += static_cast<float>(scale * weights[i]);
    }
    return mean;
  }

  // In `index`, the subject and face id of a group is its root plus 1.
  std::vector<GroupLink> SearchLinks(const Index& index, std::span<const int> roots) {
    // The hits include the group itself, and the runners-up.
    const auto top_k = static_cast<int>(depth_ + MatchDecider::kNeighborCount);
    std::vector<Query> queries;
    for (const int root : roots) {
      queries.push_back({index.Weights(index.GetFaces(root + 1)[0]), {.top_k = top_k}});
    }
    std::vector<GroupLink> links;
    const std::vector<std::vector<Hit>> hits = index.SearchBatch(queries);
    for (size_t i = 0; i < roots.size(); ++i) DecideLinks(roots[i], hits[i], links);
    return links;
  }

  // Returns the links from the groups that need a search to their nearest groups.
  absl::StatusOr<std::vector<GroupLink>> FindLinks() {
    Matching matching = calibration_.matching();
    matching.reduction = Reduction::kNearestFace;
    IndexWriter writer(matching);
    std::vector<int> changed;
    for (int root = 0; root < std::ssize(groups_); ++root) {
      if (groups_[root].parent != root) continue;
      writer.Add(root + 1, root + 1, ComputeMeanFace(groups_[root]));
      if (std::exchange(groups_[root].needs_search, false)) changed.push_back(root);
    }
    const Index index = writer.Publish();
    group_count_ = index.subject_count();
    std::vector<std::vector<GroupLink>> shards((changed.size() + kGroupsPerShard - 1) /
                                               kGroupsPerShard);
    const auto search_shard = [&](size_t shard) {
      if (!options_.cancellation.Check().ok()) return;
      const std::span<const int> rest = std::span(changed).subspan(shard * kGroupsPerShard);
      shards[shard] = SearchLinks(index, rest.first(std::min(rest.size(), kGroupsPerShard)));
    };
    if (options_.parallel_for) {
      FS_RETURN_IF_ERROR(options_.parallel_for(shards.size(), search_shard));
    } else {
      for (size_t shard = 0; shard < shards.size(); ++shard) search_shard(shard);
    }
    FS_RETURN_IF_ERROR(options_.cancellation.Check());
    std::vector<GroupLink> links;
    for (std::vector<GroupLink>& shard : shards) links.append_range(std::exchange(shard, {}));
    return links;
  }

  // The average linkage of a merged group is at most that of its best part, so a link that is out
  // of date needs deciding again only when it reaches the top of the heap.
  absl::Status MergeLinked(std::vector<GroupLink> links) {
    std::priority_queue heap(std::less<GroupLink>(), std::move(links));
    absl::flat_hash_map<std::pair<int, int>, int> decided_face_counts;
    for (size_t step = 0; !heap.empty(); ++step) {
      if (step % kLinksPerCancellationCheck == 0) FS_RETURN_IF_ERROR(options_.cancellation.Check());
      const GroupLink link = heap.top();
      heap.pop();
      const int first = FindRoot(link.first);
      const int second = FindRoot(link.second);
      if (first == second) continue;
      const int face_count = groups_[first].face_count + groups_[second].face_count;
      if (face_count == link.face_count) {
        Merge(first, second);
      } else if (std::exchange(decided_face_counts[std::minmax({first, second})], face_count) !=
                 face_count) {
        if (const auto updated = UpdateLink(link, first, second)) heap.push(*updated);
      }
    }
    return absl::OkStatus();
  }

  const MatchDecider& decider_;
  const Calibration& calibration_;
  const ClusteringOptions& options_;
  size_t depth_ = 0;
  size_t group_count_ = 0;  // At the start of the round.
  std::vector<Face> faces_;
  std::vector<Group> groups_;  // By face. Only a root's is current, except for `parent`.
};

}  // namespace

absl::StatusOr<std::vector<std::vector<int>>> ClusterFaces(const MatchDecider& decider,
                                                           std::span<const UnlabelledFace> faces,
                                                           const ClusteringOptions& options) {
  return Clusterer(decider, faces, options).Run();
}

// The index holds the weights and their codes, and the rest is links and groups.
size_t EstimateClusteringBytesPerFace(const Matching& matching) {
  return matching.dimensions * (sizeof(float) + 1) + 1024;
}

}  // namespace facespace

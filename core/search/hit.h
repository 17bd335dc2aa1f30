// Query and result types of a search.

#ifndef FACESPACE_CORE_SEARCH_HIT_H_
#define FACESPACE_CORE_SEARCH_HIT_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <tuple>

namespace facespace {

// Ids are positive and never reused.
using SubjectId = int64_t;
using FaceId = int64_t;

struct Hit {
  SubjectId subject = 0;
  FaceId face = 0;  // The subject's nearest face.
  float distance = 0;

  bool operator==(const Hit&) const = default;
  // Orders by distance, then by face id.
  bool operator<(const Hit& other) const {
    return std::tie(distance, face) < std::tie(other.distance, other.face);
  }
};

using SubjectFilter = std::function<bool(SubjectId)>;

struct SearchOptions {
  int top_k = 1;  // Maximum number of distinct subjects.
  // Subjects beyond this distance are omitted. A lower value shortens the scan.
  float max_distance = std::numeric_limits<float>::infinity();
  // If set, restricts the search to subjects for which it returns true. Must be thread-safe.
  SubjectFilter filter{};
};

struct Query {
  std::span<const float> weights;
  SearchOptions options;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_HIT_H_

// Limits on requests, responses and stored data. docs/api.md lists them for users.

#ifndef FACESPACE_SERVER_APP_LIMITS_H_
#define FACESPACE_SERVER_APP_LIMITS_H_

#include <cstddef>

namespace facespace {

inline constexpr size_t kMaxNameBytes = 1024;
inline constexpr size_t kMaxSourceBytes = 4096;
inline constexpr size_t kMaxRequestIdBytes = 128;
inline constexpr size_t kMaxMetadataEntries = 64;
inline constexpr size_t kMaxMetadataBytes = 16 << 10;
inline constexpr size_t kMaxFacesPerSubject = 10'000;
inline constexpr size_t kMaxGalleries = 10'000;
inline constexpr size_t kMaxKeys = 10'000;
inline constexpr size_t kMaxBatchItems = 10'000;
inline constexpr size_t kMaxCandidates = 200'000;  // Of one image, and of one batch.
inline constexpr size_t kMaxResponseBytes = size_t{64} << 20;
inline constexpr size_t kMaxTopK = 1000;
inline constexpr size_t kMaxClusteredFaces = 250'000;
inline constexpr size_t kMaxClusteredEvents = 10'000;
inline constexpr size_t kMaxDrawnEigenfaces = 64;
inline constexpr int kDefaultPageSize = 100;
inline constexpr int kMaxPageSize = 1000;
// Leaves a margin below 4 MiB, the default limit on what a gRPC client receives.
inline constexpr size_t kMaxPageBytes = size_t{3} << 20;

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_LIMITS_H_

// Limits that the client, the server and the core share.

#ifndef FACESPACE_PROTO_LIMITS_H_
#define FACESPACE_PROTO_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace facespace {

inline constexpr size_t kMaxImageBytes = size_t{32} << 20;
inline constexpr int64_t kMaxImagePixels = 120'000'000;
inline constexpr size_t kMaxModelBytes = size_t{900} << 20;

// A CompareRequest contains two images.
inline constexpr size_t kMaxMessageBytes = 2 * kMaxImageBytes + (size_t{1} << 20);

}  // namespace facespace

#endif  // FACESPACE_PROTO_LIMITS_H_

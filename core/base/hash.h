// Hash functions for ids, checksums and API keys. Thread-safe.

#ifndef FACESPACE_CORE_BASE_HASH_H_
#define FACESPACE_CORE_BASE_HASH_H_

#include <string>
#include <string_view>

namespace facespace {

// Returns the raw 32-byte digest.
std::string ComputeSha256(std::string_view bytes);

// Returns two lower-case hexadecimal digits for each byte.
std::string EncodeHex(std::string_view bytes);

}  // namespace facespace

#endif  // FACESPACE_CORE_BASE_HASH_H_

// Generates and authenticates API keys.

#ifndef FACESPACE_SERVER_AUTH_KEYS_H_
#define FACESPACE_SERVER_AUTH_KEYS_H_

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/auth/principal.h"

namespace facespace {

// Keys are hashed with plain SHA-256 and attempts are not throttled, so a short one can be guessed.
inline constexpr size_t kMinAdminKeyBytes = 16;

// Returns 256 random bits as text.
std::string GenerateKey();

// Reads the admin key file in `data_directory`, after creating it if it is absent.
absl::StatusOr<std::string> LoadOrCreateAdminKey(const std::filesystem::path& data_directory);

// Fails with INVALID_REQUEST if `key` is shorter than kMinAdminKeyBytes.
absl::Status ValidateAdminKey(std::string_view key);

// Returns the key in the value of an authorization header, or an empty view if it has none.
std::string_view ParseBearerToken(std::string_view authorization);

// Thread-safe.
class KeyAuthenticator {
 public:
  explicit KeyAuthenticator(std::string_view admin_key);

  // Fails with KEY_MISSING or KEY_INVALID.
  absl::StatusOr<Principal> Authenticate(const Snapshot& snapshot, std::string_view key) const;

 private:
  std::shared_ptr<const v1::KeyRecord> admin_;
};

// For a key that was authenticated earlier. Fails with KEY_INVALID if `snapshot` no longer has it.
absl::Status CheckNotRevoked(const Snapshot& snapshot, int64_t key_id);

}  // namespace facespace

#endif  // FACESPACE_SERVER_AUTH_KEYS_H_

#include "server/auth/keys.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <cstdlib>

#include "absl/strings/match.h"
#include "core/base/file.h"
#include "core/base/hash.h"
#include "core/base/local_server.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// The admin key is not in the store, and so has no id of its own.
constexpr int64_t kAdminKeyId = 0;

}  // namespace

std::string GenerateKey() {
  unsigned char bytes[32];
  if (RAND_bytes(bytes, sizeof(bytes)) != 1) std::abort();  // The system has no entropy source.
  return "fsk_" + EncodeHex({reinterpret_cast<char*>(bytes), sizeof(bytes)});
}

absl::StatusOr<std::string> LoadOrCreateAdminKey(const std::filesystem::path& data_directory) {
  const std::filesystem::path path = GetAdminKeyPath(data_directory);
  if (!std::filesystem::exists(path)) {
    FS_RETURN_IF_ERROR(WriteFileAtomically(path, GenerateKey() + "\n"));
  }
  FS_ASSIGN_OR_RETURN(std::string key, ReadKeyFile(path));
  FS_RETURN_IF_ERROR(Annotate(ValidateAdminKey(key), path.string()));
  return key;
}

absl::Status ValidateAdminKey(std::string_view key) {
  if (key.size() >= kMinAdminKeyBytes) return absl::OkStatus();
  return Error(v1::INVALID_REQUEST, "the admin key must have at least ", kMinAdminKeyBytes,
               " characters; `openssl rand -hex 32` generates one");
}

std::string_view ParseBearerToken(std::string_view authorization) {
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(ToAbsl(authorization), kScheme)) return {};
  return authorization.substr(kScheme.size());
}

KeyAuthenticator::KeyAuthenticator(std::string_view admin_key) {
  auto admin = std::make_shared<v1::KeyRecord>();
  admin->set_id(kAdminKeyId);
  admin->set_role(v1::ROLE_ADMIN);
  admin->set_hash(ComputeSha256(admin_key));
  admin_ = std::move(admin);
}

absl::StatusOr<Principal> KeyAuthenticator::Authenticate(const Snapshot& snapshot,
                                                         std::string_view key) const {
  if (key.empty()) {
    return Error(v1::KEY_MISSING,
                 "the call has no key; send \"authorization: Bearer KEY\", which the commands do "
                 "when FACESPACE_API_KEY is set");
  }
  const std::string hash = ComputeSha256(key);
  if (CRYPTO_memcmp(hash.data(), admin_->hash().data(), hash.size()) == 0) return Principal(admin_);
  if (const KeyEntry* entry = snapshot.keys.Find(snapshot.keys.FindId(hash))) {
    return Principal(entry->record);
  }
  return Error(v1::KEY_INVALID, "the key is wrong or was revoked");
}

absl::Status CheckNotRevoked(const Snapshot& snapshot, int64_t key_id) {
  if (key_id == kAdminKeyId || snapshot.keys.Find(key_id) != nullptr) return absl::OkStatus();
  return Error(v1::KEY_INVALID, "the key was revoked");
}

}  // namespace facespace

// The authenticated caller and its permissions.

#ifndef FACESPACE_SERVER_AUTH_PRINCIPAL_H_
#define FACESPACE_SERVER_AUTH_PRINCIPAL_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "server/state/snapshot.h"

namespace facespace {

class Principal {
 public:
  Principal() = default;
  explicit Principal(std::shared_ptr<const v1::KeyRecord> key) : key_(std::move(key)) {}

  const v1::KeyRecord& key() const { return *key_; }
  bool Has(v1::Role role) const { return key_->role() >= role; }
  bool all_galleries() const { return key_->galleries().empty(); }
  bool MayUse(GalleryId gallery) const;

  // Fails with ROLE_TOO_LOW, naming the `operation` that needs `role`.
  absl::Status Require(v1::Role role, std::string_view operation) const;

 private:
  std::shared_ptr<const v1::KeyRecord> key_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_AUTH_PRINCIPAL_H_

#include "server/auth/principal.h"

#include <algorithm>

#include "proto/api/wire.h"
#include "proto/errors.h"

namespace facespace {

bool Principal::MayUse(GalleryId gallery) const {
  return all_galleries() || std::ranges::contains(key_->galleries(), gallery);
}

absl::Status Principal::Require(v1::Role role, std::string_view operation) const {
  if (Has(role)) return absl::OkStatus();
  return Error(v1::ROLE_TOO_LOW, operation, " needs a key with the ", GetRoleName(role),
               " role, and this key's role is ", GetRoleName(key_->role()));
}

}  // namespace facespace

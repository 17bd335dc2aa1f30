// Creating, listing and revoking keys, and the audit trail of what they did.

#include "server/auth/keys.h"

#include <cmath>

#include "core/base/hash.h"
#include "server/app/handlers.h"
#include "server/app/idempotency.h"
#include "server/app/key_info.h"
#include "server/app/names.h"
#include "server/app/paging.h"

namespace facespace::app {

absl::StatusOr<PendingWrite<v1::CreateKeyResponse>> CreateKey(const Context& context,
                                                              const v1::CreateKeyRequest& request) {
  if (request.role() == v1::ROLE_UNSPECIFIED || !v1::Role_IsValid(request.role())) {
    return Error(v1::INVALID_REQUEST, "role must be recognise, enrol or admin");
  }
  if (!std::isfinite(request.calls_per_second()) || request.calls_per_second() < 0) {
    return Error(v1::INVALID_REQUEST, "calls_per_second must be a number from 0 up");
  }
  FS_RETURN_IF_ERROR(CheckLimit(request.galleries_size(), kMaxGalleries, "galleries"));
  v1::KeyRecord key;
  FS_ASSIGN_OR_RETURN(*key.mutable_name(), ReadName(request.name(), "name"));
  PendingWrite<v1::CreateKeyResponse> result;
  result.response.set_key(GenerateKey());
  key.set_hash(ComputeSha256(result.response.key()));
  key.set_role(request.role());
  key.set_calls_per_second(request.calls_per_second());
  for (const std::string& gallery : request.galleries()) {
    FS_ASSIGN_OR_RETURN(const GalleryId id,
                        FindGallery(*context.snapshot, context.principal, gallery));
    key.add_galleries(id);
  }
  result.write = [key](Transaction& transaction, v1::CreateKeyResponse& response) {
    FS_RETURN_IF_ERROR(CheckLimit(transaction.snapshot().keys.size() + 1, kMaxKeys, "keys"));
    response.set_key_id(transaction.Add(key));
    transaction.Audit(0, 0, response.key_id());
    return absl::OkStatus();
  };
  return result;
}

absl::StatusOr<v1::ListKeysResponse> ListKeys(const Context& context,
                                              const v1::ListKeysRequest& /*request*/) {
  v1::ListKeysResponse response;
  context.snapshot->keys.ForEach(0, [&](int64_t, const KeyEntry& entry) {
    const v1::KeyInfo& key = *response.add_keys() = DescribeKey(*context.snapshot, *entry.record);
    return context.response_budget.Reserve(key.ByteSizeLong(), key.SpaceUsedLong()).ok();
  });
  FS_RETURN_IF_ERROR(context.response_budget.status());
  return response;
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> RevokeKey(const Context& context,
                                                          const v1::RevokeKeyRequest& request) {
  return WriteIdempotently(
      context, request, request.request_id(), [&](Transaction& transaction, const Principal&) {
        if (transaction.snapshot().keys.Find(request.key_id()) == nullptr) {
          return Error(v1::KEY_NOT_FOUND, "key ", request.key_id(), " was not found");
        }
        transaction.DeleteKey(request.key_id());
        transaction.Audit(0, 0, request.key_id());
        return absl::OkStatus();
      });
}

absl::StatusOr<v1::ListAuditResponse> ListAudit(const Context& context,
                                                const v1::ListAuditRequest& request) {
  FS_ASSIGN_OR_RETURN(Page page, ReadPage(request));
  v1::ListAuditResponse response;
  FS_RETURN_IF_ERROR(context.services.state.store().Read([&](Connection& store) {
    for (const v1::AuditEntry& entry : store.ReadAudit(page.first_id, page.remaining_items + 1)) {
      if (page.TryAdd(entry.entry_id(), response)) *response.add_entries() = entry;
    }
  }));
  return response;
}

}  // namespace facespace::app

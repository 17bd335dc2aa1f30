#include "server/app/idempotency.h"

#include <cstring>

#include "core/base/hash.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "server/app/limits.h"
#include "server/app/names.h"

namespace facespace {
namespace {

constexpr int64_t kRecordLifetimeSeconds = int64_t{24} * 60 * 60;
constexpr size_t kIdempotencyHashBytes = 16;

int64_t ComputeFingerprint(const google::protobuf::Message& request) {
  std::string bytes = request.GetTypeName();
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);  // Orders map entries.
    request.SerializeToCodedStream(&coded);
  }
  return ComputeDigest(bytes);
}

}  // namespace

int64_t ComputeDigest(std::string_view bytes) {
  int64_t digest = 0;
  std::memcpy(&digest, ComputeSha256(bytes).data(), sizeof(digest));
  return digest;
}

absl::StatusOr<IdempotencyKey> IdempotencyKey::Create(const Principal& principal,
                                                      const google::protobuf::Message& request,
                                                      const std::string& request_id) {
  FS_RETURN_IF_ERROR(CheckLimit(request_id.size(), kMaxRequestIdBytes, "bytes of request_id"));
  IdempotencyKey key;
  if (request_id.empty()) return key;
  // `request_id` may contain a person's name, so only its hash is stored.
  key.hash_ =
      ComputeSha256(Cat(principal.key().id(), " ", request_id)).substr(0, kIdempotencyHashBytes);
  key.request_fingerprint_ = ComputeFingerprint(request);
  return key;
}

absl::StatusOr<IdempotencyRecord> IdempotencyKey::WriteOrReplay(
    Transaction& transaction, absl::FunctionRef<absl::Status(IdempotencyRecord&)> write) const {
  Connection& store = transaction.store();
  if (const auto stored = hash_.empty() ? std::nullopt : store.ReadIdempotencyRecord(hash_)) {
    if (stored->fingerprint != request_fingerprint_) {
      return Error(v1::REQUEST_ID_REUSED, "this request_id was used for a different request");
    }
    // The first attempt may still be waiting for its erasure.
    transaction.RequireErasure();
    return *stored;
  }
  IdempotencyRecord record{.fingerprint = request_fingerprint_};
  FS_RETURN_IF_ERROR(write(record));
  if (!hash_.empty()) transaction.RecordChange();
  record.revision = transaction.revision();
  if (!hash_.empty()) {
    store.PutIdempotencyRecord(hash_, record, transaction.now());
    store.DeleteIdempotencyRecordsBefore(transaction.now() - kRecordLifetimeSeconds);
  }
  return record;
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> WriteIdempotently(
    const Context& context, const google::protobuf::Message& request, const std::string& request_id,
    std::function<absl::Status(Transaction&, const Principal&)> write) {
  FS_ASSIGN_OR_RETURN(IdempotencyKey key,
                      IdempotencyKey::Create(context.principal, request, request_id));
  return PendingWrite<v1::WriteResponse>{
      .write = [key = std::move(key), principal = context.principal, write = std::move(write)](
                   Transaction& transaction, v1::WriteResponse& response) {
        const auto run_write = [&](IdempotencyRecord&) { return write(transaction, principal); };
        FS_ASSIGN_OR_RETURN(const IdempotencyRecord record,
                            key.WriteOrReplay(transaction, run_write));
        response.set_revision(record.revision);
        return absl::OkStatus();
      }};
}

}  // namespace facespace

// Makes a write safe to retry, by the request's `request_id`.

#ifndef FACESPACE_SERVER_APP_IDEMPOTENCY_H_
#define FACESPACE_SERVER_APP_IDEMPOTENCY_H_

#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "facespace/v1/galleries.pb.h"
#include "proto/errors.h"
#include "server/app/result.h"

namespace facespace {

// Identifies one request of one API key across retries.
class IdempotencyKey {
 public:
  // An empty `request_id` gives a key that matches no other. Fails with LIMIT_EXCEEDED.
  static absl::StatusOr<IdempotencyKey> Create(const Principal& principal,
                                               const google::protobuf::Message& request,
                                               const std::string& request_id);

  // Runs `write`, and stores and returns the record that it filled in. For a retry, returns the
  // stored record instead. Fails as `write` does, or with REQUEST_ID_REUSED.
  absl::StatusOr<IdempotencyRecord> WriteOrReplay(
      Transaction& transaction, absl::FunctionRef<absl::Status(IdempotencyRecord&)> write) const;

 private:
  std::string hash_;
  int64_t request_fingerprint_ = 0;
};

// For a write whose response is only its revision.
absl::StatusOr<PendingWrite<v1::WriteResponse>> WriteIdempotently(
    const Context& context, const google::protobuf::Message& request, const std::string& request_id,
    std::function<absl::Status(Transaction&, const Principal&)> write);

// The first 64 bits of the SHA-256 of `bytes`.
int64_t ComputeDigest(std::string_view bytes);

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_IDEMPOTENCY_H_

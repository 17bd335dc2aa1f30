// The writes of UpdateSubject and DeleteSubject, for a handler that combines them with others.

#ifndef FACESPACE_SERVER_APP_SUBJECTS_H_
#define FACESPACE_SERVER_APP_SUBJECTS_H_

#include "absl/status/status.h"
#include "facespace/v1/galleries.pb.h"
#include "server/auth/principal.h"
#include "server/state/transaction.h"

namespace facespace::app {

// Both ignore the request's `request_id`.
absl::Status WriteSubjectUpdate(Transaction& transaction, const Principal& principal,
                                const v1::UpdateSubjectRequest& request);
absl::Status WriteSubjectDeletion(Transaction& transaction, const Principal& principal,
                                  const v1::DeleteSubjectRequest& request);

}  // namespace facespace::app

#endif  // FACESPACE_SERVER_APP_SUBJECTS_H_

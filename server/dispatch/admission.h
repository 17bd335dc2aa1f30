// Decides whether a call may start: its key, its role, its rate and its share of the open calls.

#ifndef FACESPACE_SERVER_DISPATCH_ADMISSION_H_
#define FACESPACE_SERVER_DISPATCH_ADMISSION_H_

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "absl/status/statusor.h"
#include "server/auth/keys.h"
#include "server/auth/rate_limiter.h"
#include "server/dispatch/method_spec.h"

namespace facespace {

class Call;

// Stands for all callers of the methods that need no key.
inline constexpr int64_t kAnonymousKeyId = -1;

// Fails with ROLE_TOO_LOW or GALLERY_FORBIDDEN.
absl::Status CheckAccess(const Principal& principal, const MethodSpec& method);

// Thread-safe.
class AdmissionController {
 public:
  static constexpr int kMaxCallsPerKey = 8192;
  static constexpr int kMaxStreamsPerKey = 256;
  // Of all keys together. A key is refused once it holds as many as remain free, so one that holds
  // few is still admitted. Admin keys and anonymous calls are subject only to the limits above.
  static constexpr int kSharedCallCapacity = 2 * kMaxCallsPerKey;
  static constexpr int kSharedStreamCapacity = 4 * kMaxStreamsPerKey;

  struct OpenCall {
    Call* call = nullptr;
    int64_t key_id = kAnonymousKeyId;
    bool is_stream = false;
    bool uses_shared_capacity = false;
  };
  using Registration = std::list<OpenCall>::iterator;

  explicit AdmissionController(std::string_view admin_key) : authenticator_(admin_key) {}

  const KeyAuthenticator& authenticator() const { return authenticator_; }
  RateLimiter& rate_limiter() { return rate_limiter_; }

  // Counts a call as open until Unregister. Fails with OVERLOADED.
  absl::StatusOr<Registration> Register(const OpenCall& call);
  void Unregister(Registration registration);

  // `visit` runs under the lock that Unregister takes, so its call is not destroyed meanwhile.
  void ForEachOpenCall(const std::function<void(Call&)>& visit);

  struct Counts {
    int calls = 0;
    int streams = 0;  // Included in `calls`.
  };
  Counts GetOpenCounts() const;

 private:
  void UpdateCounts(const OpenCall& call, int delta);

  const KeyAuthenticator authenticator_;
  RateLimiter rate_limiter_;
  mutable std::mutex mutex_;
  std::list<OpenCall> open_calls_;
  Counts total_counts_;
  Counts shared_counts_;
  std::unordered_map<int64_t, Counts> counts_by_key_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_ADMISSION_H_

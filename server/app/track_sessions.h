// The state that TrackFrame keeps between calls.

#ifndef FACESPACE_SERVER_APP_TRACK_SESSIONS_H_
#define FACESPACE_SERVER_APP_TRACK_SESSIONS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"

namespace facespace {

struct TrackSession;

// Thread-safe.
class TrackSessions {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr size_t kMaxSessionsPerKey = 16;
  static constexpr std::chrono::seconds kIdleTimeout{10};

  // Returns the session `name` of the key `key_id`, which is new if it has been idle for
  // kIdleTimeout at `now`. Fails with OVERLOADED if the key has kMaxSessionsPerKey others.
  absl::StatusOr<std::shared_ptr<TrackSession>> FindOrCreate(int64_t key_id,
                                                             const std::string& name,
                                                             Clock::time_point now);

 private:
  struct Entry {
    std::shared_ptr<TrackSession> session;
    Clock::time_point last_use_time;
  };

  std::mutex mutex_;
  std::map<int64_t, std::map<std::string, Entry>> sessions_by_key_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_TRACK_SESSIONS_H_

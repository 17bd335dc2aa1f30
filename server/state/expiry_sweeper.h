// Erases the subjects whose time has passed.

#ifndef FACESPACE_SERVER_STATE_EXPIRY_SWEEPER_H_
#define FACESPACE_SERVER_STATE_EXPIRY_SWEEPER_H_

#include <cstdint>
#include <stop_token>
#include <thread>

#include "absl/status/status.h"
#include "server/state/state.h"

namespace facespace {

// Erases every subject that has expired by `now`, as DeleteSubject does. Writes nothing if there is
// none. Replicas may call it concurrently.
absl::Status EraseExpiredSubjects(State& state, int64_t now, const std::stop_token& stop = {});

// Calls EraseExpiredSubjects before its constructor returns, and then once a second.
class ExpirySweeper {
 public:
  // `state` must outlive this object.
  explicit ExpirySweeper(State& state);

 private:
  void Sweep(const std::stop_token& stop);

  State& state_;
  bool is_failing_ = false;
  std::jthread thread_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_EXPIRY_SWEEPER_H_

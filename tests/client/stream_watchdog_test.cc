#include "client/stream_watchdog.h"

#include <gmock/gmock.h>

#include <future>

namespace facespace {
namespace {

using enum StreamWatchdog::ResponsePolicy;

// Whether a read times out after `write_count` writes and `response_count` responses.
bool DoesReadTimeOut(StreamWatchdog::ResponsePolicy policy, int write_count, int response_count) {
  constexpr std::chrono::milliseconds kTimeout(100);
  std::promise<void> cancelled;
  StreamWatchdog watchdog(kTimeout, policy, [&] { cancelled.set_value(); });
  for (int i = 0; i < write_count; ++i) {
    watchdog.BeginWrite();
    watchdog.EndWrite(/*closed=*/false);
  }
  for (int i = 0; i < response_count; ++i) {
    watchdog.BeginRead();
    watchdog.EndRead();
  }
  watchdog.BeginRead();
  return cancelled.get_future().wait_for(8 * kTimeout) == std::future_status::ready;
}

TEST(StreamWatchdog, TimesOutOnlyWhileAResponseIsDue) {
  EXPECT_TRUE(DoesReadTimeOut(kEveryRequest, 2, 1));
  EXPECT_FALSE(DoesReadTimeOut(kEveryRequest, 2, 2));
  EXPECT_TRUE(DoesReadTimeOut(kLatestRequest, 1, 0));
  EXPECT_FALSE(DoesReadTimeOut(kLatestRequest, 2, 1));
  EXPECT_FALSE(DoesReadTimeOut(kSlowStart, 1, 0));
  EXPECT_TRUE(DoesReadTimeOut(kSlowStart, 1, 1));
}

}  // namespace
}  // namespace facespace

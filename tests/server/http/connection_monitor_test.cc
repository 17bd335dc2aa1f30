// Eviction of idle connections, on socket pairs.

#include "server/http/connection_monitor.h"

#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <future>

#include "tests/support/status.h"

namespace facespace {
namespace {

class ConnectionMonitorTest : public testing::Test {
 protected:
  static constexpr int kMaxConnections = 16;

  void TearDown() override {
    for (const auto [server, client] : pairs_) {
      monitor_.Remove(server);
      close(server);
      close(client);
    }
  }

  // Returns the server's socket.
  int Connect() {
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, pairs_.emplace_back().data()), 0);
    monitor_.Add(pairs_.back()[0]);
    return pairs_.back()[0];
  }

  static bool IsShutDown(int socket) {
    pollfd entry{socket, POLLRDHUP, 0};
    return poll(&entry, 1, 0) == 1;
  }

  ConnectionMonitor monitor_{std::chrono::hours(1), kMaxConnections};
  std::vector<std::array<int, 2>> pairs_;
};

TEST_F(ConnectionMonitorTest, EvictsTheOldestConnectionsWithoutAKey) {
  const int active = Connect();
  ValueOrThrow(monitor_.BeginCall(active, 1));
  const int idle = Connect();
  ValueOrThrow(monitor_.BeginCall(idle, 1));
  monitor_.EndCall(idle);
  const int oldest = Connect();
  for (int i = 0; i < 100; ++i) EXPECT_FALSE(IsShutDown(Connect()));
  EXPECT_TRUE(IsShutDown(oldest));
  EXPECT_FALSE(IsShutDown(active) || IsShutDown(idle));
  EXPECT_LT(std::ranges::count_if(pairs_, [](const auto& pair) { return !IsShutDown(pair[0]); }),
            kMaxConnections);
}

TEST_F(ConnectionMonitorTest, LimitsAKeyToHalfOfTheConnections) {
  for (int i = 0; i < kMaxConnections / 2; ++i) ValueOrThrow(monitor_.BeginCall(Connect(), 1));
  EXPECT_TRUE(FailsWith(monitor_.BeginCall(Connect(), 1), v1::OVERLOADED, "share"));
  ValueOrThrow(monitor_.BeginCall(Connect(), 2));
}

TEST_F(ConnectionMonitorTest, ReportsAHangUpDuringACall) {
  std::promise<void> hung_up;
  std::once_flag once;
  const int socket = Connect();
  monitor_.PauseTimeout(socket, [&] { std::call_once(once, [&] { hung_up.set_value(); }); });
  shutdown(pairs_.back()[1], SHUT_RDWR);
  EXPECT_EQ(hung_up.get_future().wait_for(std::chrono::seconds(30)), std::future_status::ready);
  monitor_.EndCall(socket);
}

}  // namespace
}  // namespace facespace

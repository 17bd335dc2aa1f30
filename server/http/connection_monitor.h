// Times out HTTP connections, detects hang-ups, and keeps the connection limit from being filled by
// idle connections or by one key. libmicrohttpd's own timeout restarts with every byte, so a peer
// that sends slowly would never reach it.

#ifndef FACESPACE_SERVER_HTTP_CONNECTION_MONITOR_H_
#define FACESPACE_SERVER_HTTP_CONNECTION_MONITOR_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "absl/status/status.h"

namespace facespace {

// Identifies a connection by its socket. It only shuts sockets down; their owner closes them.
// Thread-safe.
class ConnectionMonitor {
 public:
  ConnectionMonitor(std::chrono::milliseconds timeout, size_t max_connections);

  // Starts the timeout. Near the limit, this evicts the longest idle connection, preferring those
  // that have never carried a valid key.
  void Add(int socket);
  // Must precede closing the socket.
  void Remove(int socket);

  void RestartTimeout(int socket);
  // Until RestartTimeout, there is no timeout and `on_hang_up` is called, on another thread, if the
  // peer closes the connection.
  void PauseTimeout(int socket, std::function<void()> on_hang_up);

  // Exempts the connection from eviction until EndCall. Fails with OVERLOADED if `key_id` has as
  // many such connections as remain free.
  absl::Status BeginCall(int socket, int64_t key_id);
  // Also restarts the timeout. May be called without BeginCall.
  void EndCall(int socket);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    Clock::time_point deadline;
    std::list<int>* list = nullptr;  // One of the four below.
    std::list<int>::iterator position{};
    int64_t key_id = 0;  // Valid while the connection is in `active_`.
    std::function<void()> on_hang_up{};
  };

  // The caller holds `mutex_` for these.
  static void MoveToList(Entry& entry, std::list<int>& list);
  void ReleaseKeyShare(const Entry& entry);
  void EvictIfNearLimit();
  void CheckConnections();

  const std::chrono::milliseconds timeout_;
  const size_t max_connections_;
  std::mutex mutex_;
  std::unordered_map<int, Entry> entries_;
  // Oldest first.
  std::list<int> anonymous_;
  std::list<int> idle_;
  std::list<int> active_;
  std::list<int> evicted_;
  std::unordered_map<int64_t, size_t> active_count_by_key_;
  std::jthread thread_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_CONNECTION_MONITOR_H_

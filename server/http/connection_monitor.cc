#include "server/http/connection_monitor.h"

#include <poll.h>
#include <sys/socket.h>

#include <condition_variable>
#include <utility>
#include <vector>

#include "proto/errors.h"
#include "server/dispatch/exception_boundary.h"

namespace facespace {
namespace {

constexpr std::chrono::milliseconds kConnectionCheckPeriod(250);

}  // namespace

ConnectionMonitor::ConnectionMonitor(std::chrono::milliseconds timeout, size_t max_connections)
    : timeout_(timeout),
      max_connections_(max_connections),
      thread_([this](const std::stop_token& stop) {
        std::condition_variable_any timer;
        std::unique_lock lock(mutex_);
        while (!timer.wait_for(lock, stop, kConnectionCheckPeriod,
                               [&] { return stop.stop_requested(); })) {
          // The next round repeats what an exception interrupted.
          CatchExceptions([this] {
            CheckConnections();
            return absl::OkStatus();
          }).IgnoreError();
        }
      }) {}

void ConnectionMonitor::Add(int socket) {
  const std::lock_guard lock(mutex_);
  entries_[socket] = {.deadline = Clock::now() + timeout_,
                      .list = &anonymous_,
                      .position = anonymous_.insert(anonymous_.end(), socket)};
  EvictIfNearLimit();
}

void ConnectionMonitor::Remove(int socket) {
  const std::lock_guard lock(mutex_);
  const Entry& entry = entries_.at(socket);
  ReleaseKeyShare(entry);
  entry.list->erase(entry.position);
  entries_.erase(socket);
}

void ConnectionMonitor::RestartTimeout(int socket) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_.at(socket);
  entry.deadline = Clock::now() + timeout_;
  entry.on_hang_up = nullptr;
}

void ConnectionMonitor::PauseTimeout(int socket, std::function<void()> on_hang_up) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_.at(socket);
  entry.deadline = Clock::time_point::max();
  entry.on_hang_up = std::move(on_hang_up);
}

absl::Status ConnectionMonitor::BeginCall(int socket, int64_t key_id) {
  const std::lock_guard lock(mutex_);
  size_t& own_count = active_count_by_key_[key_id];
  if (own_count + active_.size() >= max_connections_) {
    return Error(v1::OVERLOADED, "this key has ", own_count,
                 " HTTP requests open, which is its share; try again later");
  }
  ++own_count;
  Entry& entry = entries_.at(socket);
  entry.key_id = key_id;
  MoveToList(entry, active_);
  return absl::OkStatus();
}

void ConnectionMonitor::EndCall(int socket) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_.at(socket);
  entry.deadline = Clock::now() + timeout_;
  entry.on_hang_up = nullptr;
  ReleaseKeyShare(entry);
  MoveToList(entry, entry.list == &active_ ? idle_ : *entry.list);
}

void ConnectionMonitor::MoveToList(Entry& entry, std::list<int>& list) {
  list.splice(list.end(), *std::exchange(entry.list, &list), entry.position);
}

void ConnectionMonitor::ReleaseKeyShare(const Entry& entry) {
  if (entry.list == &active_) --active_count_by_key_[entry.key_id];
}

void ConnectionMonitor::EvictIfNearLimit() {
  // The margin lets the listener accept new connections while the evicted ones close.
  const size_t margin = max_connections_ / 8;
  if (entries_.size() - evicted_.size() + margin <= max_connections_) return;
  // The newest anonymous connections may simply not have sent their headers yet.
  std::list<int>& candidates = anonymous_.size() > margin ? anonymous_ : idle_;
  if (candidates.empty()) return;
  const int socket = candidates.front();
  shutdown(socket, SHUT_RDWR);
  MoveToList(entries_.at(socket), evicted_);
}

void ConnectionMonitor::CheckConnections() {
  const Clock::time_point now = Clock::now();
  std::vector<pollfd> sockets;
  sockets.reserve(entries_.size());
  for (const auto& [socket, entry] : entries_) {
    if (entry.deadline <= now) shutdown(socket, SHUT_RDWR);
    sockets.push_back({socket, POLLRDHUP, 0});
  }
  poll(sockets.data(), sockets.size(), 0);
  for (const pollfd& socket : sockets) {
    if (socket.revents == 0) continue;
    if (const Entry& entry = entries_.at(socket.fd); entry.on_hang_up) {
      entry.on_hang_up();
    } else {
      // libmicrohttpd misses a hang-up that arrives with the last data, and would keep the
      // abandoned upload until its timeout. Shutting down the read side raises the event again.
      shutdown(socket.fd, SHUT_RD);
    }
  }
}

}  // namespace facespace

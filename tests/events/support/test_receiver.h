// An HTTP server on loopback that receives webhooks.

#ifndef FACESPACE_TESTS_EVENTS_SUPPORT_TEST_RECEIVER_H_
#define FACESPACE_TESTS_EVENTS_SUPPORT_TEST_RECEIVER_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "facespace/v1/events.pb.h"

namespace facespace {

struct ReceivedWebhook {
  std::string id;
  std::string timestamp;
  std::string signature;
  std::string body;
  v1::Event event;
  std::chrono::steady_clock::time_point arrival_time;
};

class TestReceiver {
 public:
  TestReceiver() { Start(); }
  ~TestReceiver();

  // Stop resets the open connections. Start listens on the same port again.
  void Start();
  void Stop();

  // Sets the status of later responses. Only requests that get 200 count as received.
  void SetStatus(int status) { status_ = status; }

  std::string url() const;
  std::vector<ReceivedWebhook> GetWebhooks() const;
  std::vector<v1::Event> GetEvents() const;

 private:
  friend class WebhookHandler;

  uint16_t port_ = 0;
  std::atomic<int> status_ = 200;
  mutable std::mutex mutex_;
  std::vector<ReceivedWebhook> webhooks_;
  struct Listener;
  std::shared_ptr<Listener> listener_;
};

// Accepts connections on loopback, and never answers.
class SilentListener {
 public:
  SilentListener();
  SilentListener(const SilentListener&) = delete;
  SilentListener& operator=(const SilentListener&) = delete;
  ~SilentListener();

  int port() const { return port_; }

 private:
  int socket_;
  int port_;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_EVENTS_SUPPORT_TEST_RECEIVER_H_

#include "tests/events/support/test_receiver.h"

#include <Poco/Net/HTTPRequestHandler.h>
#include <Poco/Net/HTTPRequestHandlerFactory.h>
#include <Poco/Net/HTTPServer.h>
#include <Poco/Net/HTTPServerRequest.h>
#include <Poco/Net/HTTPServerResponse.h>
#include <Poco/ThreadPool.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include <iterator>
#include <stdexcept>

#include "google/protobuf/util/json_util.h"
#include "proto/text.h"

namespace facespace {

class WebhookHandler final : public Poco::Net::HTTPRequestHandler {
 public:
  explicit WebhookHandler(TestReceiver& receiver) : receiver_(receiver) {}

  void handleRequest(Poco::Net::HTTPServerRequest& request,
                     Poco::Net::HTTPServerResponse& response) override {
    ReceivedWebhook webhook{request.get("webhook-id"),
                            request.get("webhook-timestamp"),
                            request.get("webhook-signature"),
                            {std::istreambuf_iterator(request.stream()), {}},
                            {},
                            std::chrono::steady_clock::now()};
    const bool is_valid =
        google::protobuf::util::JsonStringToMessage(webhook.body, &webhook.event).ok();
    const int status = is_valid ? receiver_.status_.load() : 400;
    if (status == 200) {
      const std::lock_guard lock(receiver_.mutex_);
      receiver_.webhooks_.push_back(webhook);
    }
    response.setStatus(Cat(status));
    // A child process could inherit an open connection, and keep it alive after Stop.
    response.setKeepAlive(false);
    response.sendBuffer("", 0);
  }

 private:
  TestReceiver& receiver_;
};

namespace {

class WebhookHandlerFactory final : public Poco::Net::HTTPRequestHandlerFactory {
 public:
  explicit WebhookHandlerFactory(TestReceiver& receiver) : receiver_(receiver) {}

  Poco::Net::HTTPRequestHandler* createRequestHandler(
      const Poco::Net::HTTPServerRequest& /*request*/) override {
    return new WebhookHandler(receiver_);
  }

 private:
  TestReceiver& receiver_;
};

}  // namespace

struct TestReceiver::Listener {
  Listener(TestReceiver& receiver, uint16_t port)
      : socket(Poco::Net::SocketAddress("127.0.0.1", port)),
        server(new WebhookHandlerFactory(receiver), threads, socket,
               new Poco::Net::HTTPServerParams) {
    fcntl(socket.impl()->sockfd(), F_SETFD, FD_CLOEXEC);
    server.start();
  }
  ~Listener() {
    server.stopAll(/*abortCurrent=*/true);
    threads.joinAll();
    socket.close();
  }

  Poco::ThreadPool threads;
  Poco::Net::ServerSocket socket;
  Poco::Net::HTTPServer server;
};

TestReceiver::~TestReceiver() { Stop(); }

void TestReceiver::Start() {
  listener_ = std::make_shared<Listener>(*this, port_);
  port_ = listener_->socket.address().port();
}

void TestReceiver::Stop() { listener_.reset(); }

std::string TestReceiver::url() const { return Cat("http://127.0.0.1:", port_, "/hook"); }

std::vector<ReceivedWebhook> TestReceiver::GetWebhooks() const {
  const std::lock_guard lock(mutex_);
  return webhooks_;
}

std::vector<v1::Event> TestReceiver::GetEvents() const {
  std::vector<v1::Event> events;
  for (const ReceivedWebhook& webhook : GetWebhooks()) events.push_back(webhook.event);
  return events;
}

SilentListener::SilentListener() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(address);
  if (bind(socket_, reinterpret_cast<sockaddr*>(&address), size) != 0 || listen(socket_, 16) != 0 ||
      getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    throw std::runtime_error("no port is free");
  }
  port_ = ntohs(address.sin_port);
}

SilentListener::~SilentListener() { close(socket_); }

}  // namespace facespace

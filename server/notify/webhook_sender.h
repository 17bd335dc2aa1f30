// Delivers events to the stored webhooks, in order and at least once.

#ifndef FACESPACE_SERVER_NOTIFY_WEBHOOK_SENDER_H_
#define FACESPACE_SERVER_NOTIFY_WEBHOOK_SENDER_H_

#include <thread>

#include "server/events/event_log.h"

namespace facespace::notify {

// Sends until the result is destroyed. Each webhook has a thread and a stored cursor into `log`, so
// nothing is queued, and a slow receiver delays only itself. Of several replicas, one sends.
std::jthread StartWebhookSender(events::EventLog& log);

}  // namespace facespace::notify

#endif  // FACESPACE_SERVER_NOTIFY_WEBHOOK_SENDER_H_

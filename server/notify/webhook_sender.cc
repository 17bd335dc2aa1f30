#include "server/notify/webhook_sender.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <vector>

#include "proto/api/wire.h"
#include "proto/errors.h"
#include "server/events/event_reader.h"
#include "server/notify/waiting.h"
#include "server/notify/webhook_client.h"
#include "server/telemetry/log.h"

namespace facespace::notify {
namespace {

using events::WebhookRecord;

constexpr std::chrono::seconds kMaxWebhookRetryDelay(30);

// If this write is lost, the event is sent again.
void SubmitProgress(events::EventLog& log, const WebhookRecord& webhook) {
  const auto write = [webhook](events::EventTransaction& transaction) {
    if (std::ranges::contains(transaction.tables.ReadWebhooks(), webhook.id(),
                              &WebhookRecord::id)) {
      transaction.tables.Put(webhook);
    }
    return absl::OkStatus();
  };
  log.Submit(write, events::Durability::kBestEffort);
}

void RecordAttempt(const absl::Status& status, WebhookRecord& webhook) {
  if (status.ok() != (webhook.failure_count() == 0)) {
    Log(status.ok() ? LogLevel::kInfo : LogLevel::kWarning,
        status.ok() ? "a webhook has recovered" : Cat("a webhook failed: ", status.message()),
        {{"webhook_id", Cat(webhook.id())}});
  }
  webhook.set_failure_count(status.ok() ? 0 : webhook.failure_count() + 1);
  webhook.set_last_error(std::string(status.message()));
  if (status.ok()) webhook.set_last_success_time_us(events::GetTimeMicroseconds());
}

void DeliverEvents(const std::stop_token& stop, events::EventLog& log, WebhookRecord webhook) {
  const events::ChangeFilter filter{.trigger = static_cast<v1::EventTrigger>(webhook.trigger()),
                                    .gallery = webhook.gallery(),
                                    .camera = webhook.camera(),
                                    .verdict = static_cast<v1::Verdict>(webhook.verdict())};
  WebhookClient client(webhook.url(), webhook.signing_key());
  ChangeWaiter waiter(log);
  RetryBackoff backoff(kMaxWebhookRetryDelay);
  while (!stop.stop_requested()) {
    // Every attempt reads its event again, so that an erased one is never sent.
    const auto page = events::ReadChangePage(log, filter, webhook.cursor(), /*max_count=*/1);
    if (!page.ok() || page->changes.empty()) {
      if (page.ok()) webhook.set_cursor(page->cursor);
      if (!page.ok() || !page->has_more) waiter.Wait(stop);
      continue;
    }
    const events::EventChange& change = page->changes.front();
    const absl::Status status =
        client.Post(Cat(change.row.id, "-", change.sequence), ToJson(change.event), stop);
    if (!status.ok() && stop.stop_requested()) return;
    RecordAttempt(status, webhook);
    if (status.ok()) webhook.set_cursor(page->cursor);
    SubmitProgress(log, webhook);
    if (status.ok()) {
      log.metrics().CountDelivery(DeliveryChannel::kWebhook, events::GetAgeSeconds(change));
      backoff.Reset();
    } else {
      log.metrics().CountFailedDelivery(DeliveryChannel::kWebhook);
      backoff.Wait(stop);
    }
  }
}

void SuperviseWebhooks(const std::stop_token& stop, events::EventLog& log) {
  events::DutyLock duty(log.state().store(), events::ReplicaDuty::kWebhooks);
  ChangeWaiter waiter(log);
  std::map<int64_t, std::jthread> threads;  // By webhook id.
  // All are told first, so that they stop in parallel.
  const auto stop_all_except = [&](const std::vector<WebhookRecord>& kept) {
    for (auto& [id, thread] : threads) {
      if (!std::ranges::contains(kept, id, &WebhookRecord::id)) thread.request_stop();
    }
    std::erase_if(threads,
                  [](const auto& entry) { return entry.second.get_stop_token().stop_requested(); });
  };
  for (; !stop.stop_requested(); waiter.Wait(stop)) {
    std::vector<WebhookRecord> webhooks;
    if (!log.Read([&](events::EventTables& tables) { webhooks = tables.ReadWebhooks(); }).ok() ||
        (!webhooks.empty() && !duty.TryAcquire())) {
      webhooks.clear();
    }
    for (const WebhookRecord& webhook : webhooks) {
      threads.try_emplace(webhook.id(), DeliverEvents, std::ref(log), webhook);
    }
    stop_all_except(webhooks);
  }
  stop_all_except({});
}

}  // namespace

std::jthread StartWebhookSender(events::EventLog& log) {
  return std::jthread(SuperviseWebhooks, std::ref(log));
}

}  // namespace facespace::notify

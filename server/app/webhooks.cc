// Creating, listing and deleting webhooks.

#include <algorithm>
#include <vector>

#include "server/app/event_requests.h"
#include "server/app/handlers.h"
#include "server/app/names.h"
#include "server/events/event_reader.h"
#include "server/notify/url.h"
#include "server/notify/webhook_client.h"

namespace facespace::app {
namespace {

constexpr size_t kMaxWebhooks = 32;
constexpr size_t kMaxWebhookUrlBytes = 2048;

absl::StatusOr<events::WebhookRecord> ReadWebhook(const Context& context,
                                                  const v1::CreateWebhookRequest& request) {
  events::WebhookRecord webhook;
  FS_RETURN_IF_ERROR(CheckLimit(request.url().size(), kMaxWebhookUrlBytes, "bytes of a URL"));
  FS_RETURN_IF_ERROR(notify::ValidateWebhookUrl(request.url()));
  FS_RETURN_IF_ERROR(CheckEventVerdict(request.verdict()));
  FS_RETURN_IF_ERROR(CheckEventTrigger(request.trigger()));
  if (!request.gallery().empty()) {
    FS_ASSIGN_OR_RETURN(const GalleryId gallery,
                        FindGallery(*context.snapshot, context.principal, request.gallery()));
    webhook.set_gallery(context.snapshot->galleries.Find(gallery)->name);
  }
  FS_ASSIGN_OR_RETURN(*webhook.mutable_camera(), ReadCameraName(request.camera()));
  FS_ASSIGN_OR_RETURN(*webhook.mutable_signing_key(), notify::GenerateSigningKey());
  webhook.set_url(request.url());
  webhook.set_verdict(request.verdict());
  webhook.set_trigger(request.trigger());
  return webhook;
}

void DescribeWebhook(const events::WebhookRecord& record, v1::Webhook& webhook) {
  webhook.set_webhook_id(record.id());
  webhook.set_url(notify::RemoveUrlPassword(record.url()));
  webhook.set_gallery(record.gallery());
  webhook.set_camera(record.camera());
  webhook.set_verdict(static_cast<v1::Verdict>(record.verdict()));
  webhook.set_trigger(static_cast<v1::EventTrigger>(record.trigger()));
  webhook.set_create_time(record.create_time_us() / events::kMicrosecondsPerSecond);
  if (record.last_success_time_us() != 0) {
    webhook.set_last_success_time(events::ToSeconds(record.last_success_time_us()));
  }
  webhook.set_failure_count(record.failure_count());
  webhook.set_last_error(record.last_error());
}

}  // namespace

absl::StatusOr<v1::CreateWebhookResponse> CreateWebhook(const Context& context,
                                                        const v1::CreateWebhookRequest& request) {
  FS_ASSIGN_OR_RETURN(events::WebhookRecord webhook, ReadWebhook(context, request));
  FS_RETURN_IF_ERROR(context.services.events.Run([&](events::EventTransaction& transaction) {
    FS_RETURN_IF_ERROR(
        CheckLimit(transaction.tables.ReadWebhooks().size() + 1, kMaxWebhooks, "webhooks"));
    webhook.set_id(transaction.TakeOtherId());
    webhook.set_create_time_us(transaction.now_us);
    webhook.set_cursor(transaction.head.last_sequence());
    transaction.tables.Put(webhook);
    return absl::OkStatus();
  }));
  FS_RETURN_IF_ERROR(AuditEventWrite(context, 0, 0, webhook.id()));
  v1::CreateWebhookResponse response;
  response.set_webhook_id(webhook.id());
  response.set_secret(notify::FormatWebhookSecret(webhook.signing_key()));
  return response;
}

absl::StatusOr<v1::ListWebhooksResponse> ListWebhooks(const Context& context,
                                                      const v1::ListWebhooksRequest& /*request*/) {
  v1::ListWebhooksResponse response;
  FS_RETURN_IF_ERROR(context.services.events.Read([&](events::EventTables& tables) {
    for (const auto& record : tables.ReadWebhooks())
      DescribeWebhook(record, *response.add_webhooks());
  }));
  return response;
}

absl::StatusOr<v1::DeleteWebhookResponse> DeleteWebhook(const Context& context,
                                                        const v1::DeleteWebhookRequest& request) {
  const int64_t id = request.webhook_id();
  FS_RETURN_IF_ERROR(context.services.events.Run([&](events::EventTransaction& transaction) {
    if (!std::ranges::contains(transaction.tables.ReadWebhooks(), id, &events::WebhookRecord::id)) {
      return Error(v1::WEBHOOK_NOT_FOUND, "there is no webhook ", id);
    }
    transaction.tables.DeleteWebhook(id);
    return absl::OkStatus();
  }));
  FS_RETURN_IF_ERROR(AuditEventWrite(context, 0, 0, id));
  return v1::DeleteWebhookResponse();
}

}  // namespace facespace::app

// The commands for events, cameras and webhooks.

#include <chrono>
#include <iostream>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/civil_time.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/cli/commands.h"
#include "client/cli/times.h"
#include "core/base/file.h"
#include "core/train/dataset/table.h"

namespace facespace {
namespace {

constexpr std::chrono::seconds kReconnectInterval(1);

double ToEventTime(absl::Time time) { return absl::ToDoubleSeconds(time - absl::UnixEpoch()); }

std::string FormatLocalTime(double seconds) {
  return absl::FormatTime(absl::RFC3339_sec, absl::UnixEpoch() + absl::Seconds(seconds),
                          absl::LocalTimeZone());
}

// A time without an offset is local.
absl::StatusOr<double> ParseTimeFlag(const std::string& text, const char* flag) {
  const absl::TimeZone zone = absl::LocalTimeZone();
  const absl::CivilDay today = absl::ToCivilDay(absl::Now(), zone);
  if (text == "today") return ToEventTime(absl::FromCivil(today, zone));
  if (text == "yesterday") return ToEventTime(absl::FromCivil(today - 1, zone));
  absl::Time time;
  for (const char* format :
       {"%Y-%m-%d%ET%H:%M:%E*S%Ez", "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d%ET%H:%M",
        "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M", "%Y-%m-%d", "%s"}) {
    if (absl::ParseTime(format, text, zone, &time, nullptr)) return ToEventTime(time);
  }
  if (const absl::StatusOr<int64_t> age = ParsePeriod(text, flag); age.value_or(0) > 0) {
    return ToEventTime(absl::Now() - absl::Seconds(*age));
  }
  return Error(v1::INVALID_REQUEST, flag, " \"", text,
               "\" is not a time. Give today, yesterday, an age such as 90m, 2h or 7d, or a date "
               "such as 2027-01-31, 2027-01-31T08:00 or 2027-01-31T08:00:00Z");
}

std::string FormatEventVerdict(v1::Verdict verdict) {
  return verdict == v1::VERDICT_MATCH ? "match" : "unknown";
}

// Sets the fields that the three requests share.
template <typename Request>
Request MakeFilteredRequest(const Arguments& args) {
  Request request;
  request.set_gallery(args.gallery);
  request.set_camera(args.camera);
  if (!args.events.verdict.empty()) {
    request.set_verdict(args.events.verdict == "match" ? v1::VERDICT_MATCH : v1::VERDICT_UNKNOWN);
  }
  if constexpr (requires { request.subject(); }) request.set_subject(args.subject);
  if constexpr (requires { request.trigger(); }) {
    if (args.events.when_ended) request.set_trigger(v1::EVENT_TRIGGER_END);
  }
  return request;
}

void PrintEvent(Session& session, const v1::Event& event) {
  std::vector<std::string> columns = {event.camera(), FormatLocalTime(event.start_time()),
                                      event.ended() ? FormatLocalTime(event.end_time()) : "",
                                      FormatEventVerdict(event.verdict()), event.subject()};
  if (session.args.events.writes_csv) {
    columns.push_back(event.has_score() ? absl::StrFormat("%.3f", event.score()) : "");
    columns.push_back(Cat(event.event_id()));
    for (const size_t user_text : {0, 4}) columns[user_text] = FormatCell(columns[user_text]);
    std::cout << absl::StrJoin(columns, ",") << '\n';
    return;
  }
  if (!event.ended()) columns[2] = "in view";
  if (!event.has_subject()) columns.pop_back();
  session.Print(event, columns);
}

absl::Status SaveEventCrop(Session& session, const v1::Event& event) {
  if (session.args.crops.empty() || !event.has_crop()) return absl::OkStatus();
  v1::GetEventRequest request;
  request.set_gallery(event.gallery());
  request.set_event_id(event.event_id());
  const absl::StatusOr<v1::Event> whole = session.client.GetEvent(request);
  if (absl::IsNotFound(whole.status()) || (whole.ok() && whole->crop().empty())) {
    return absl::OkStatus();  // It was erased meanwhile.
  }
  FS_RETURN_IF_ERROR(whole.status());
  std::filesystem::create_directories(session.args.crops);
  return WriteFileAtomically(session.args.crops / Cat(event.event_id(), ".png"), whole->crop());
}

absl::Status OutputEvent(Session& session, const v1::Event& event) {
  FS_RETURN_IF_ERROR(SaveEventCrop(session, event));
  PrintEvent(session, event);
  return absl::OkStatus();
}

// Prints the stored events, and returns the cursor from which to follow them.
absl::StatusOr<std::string> PrintStoredEvents(Session& session) {
  const EventArguments& flags = session.args.events;
  auto request = MakeFilteredRequest<v1::ListEventsRequest>(session.args);
  request.set_oldest_first(true);
  if (!flags.since.empty()) {
    FS_ASSIGN_OR_RETURN(const double since, ParseTimeFlag(flags.since, "--since"));
    request.set_since(since);
  } else if (flags.follows) {
    request.set_until(0);
  }
  if (!flags.until.empty()) {
    FS_ASSIGN_OR_RETURN(const double until, ParseTimeFlag(flags.until, "--until"));
    request.set_until(until);
  }
  std::string cursor;
  absl::Status status;
  FS_RETURN_IF_ERROR(session.ForEachPage(session.client.ListEvents, request, [&](const auto& page) {
    if (cursor.empty()) {
      cursor = page.cursor();
      if (flags.writes_csv) std::cout << "camera,start,end,verdict,subject,score,event_id\n";
    }
    for (const v1::Event& event : page.events()) {
      if (status.ok() && (event.ended() || !flags.when_ended)) status = OutputEvent(session, event);
    }
  }));
  FS_RETURN_IF_ERROR(status);
  return cursor;
}

// Returns only with an error. It outlasts a restart of the server.
absl::Status FollowEvents(Session& session, std::string cursor) {
  auto request = MakeFilteredRequest<v1::WatchEventsRequest>(session.args);
  request.set_cursor(std::move(cursor));
  bool has_noted_outage = false;
  const auto print_response = [&](const v1::WatchEventsResponse& response) {
    for (const v1::Event& event : response.events())
      FS_RETURN_IF_ERROR(OutputEvent(session, event));
    request.set_cursor(response.cursor());
    has_noted_outage = false;
    if (std::cout.flush()) return absl::OkStatus();
    return Error(v1::STORAGE_FAILED, "cannot write to standard output");
  };
  std::cout.flush();
  while (true) {
    absl::Status status = session.client.WatchEvents(request, print_response);
    const v1::ErrorReason reason = GetErrorReason(status);
    if (reason != v1::SERVER_UNAVAILABLE && reason != v1::DEADLINE_PASSED &&
        reason != v1::OVERLOADED && reason != v1::RATE_LIMITED) {
      return status;
    }
    if (!std::exchange(has_noted_outage, true)) {
      session.PrintNote(Cat("Reconnecting: ", status.message()));
    }
    std::this_thread::sleep_for(kReconnectInterval);
  }
}

std::string FormatWebhookFilter(const v1::Webhook& webhook) {
  std::vector<std::string> parts = {webhook.gallery().empty() ? "all galleries"
                                                              : "gallery " + webhook.gallery()};
  if (!webhook.camera().empty()) parts.push_back("camera " + webhook.camera());
  if (webhook.verdict() != v1::VERDICT_UNSPECIFIED) {
    parts.push_back(FormatEventVerdict(webhook.verdict()));
  }
  if (webhook.trigger() == v1::EVENT_TRIGGER_END) parts.emplace_back("when ended");
  if (webhook.trigger() == v1::EVENT_TRIGGER_ANY_CHANGE) parts.emplace_back("every change");
  return absl::StrJoin(parts, ", ");
}

std::string FormatWebhookState(const v1::Webhook& webhook) {
  if (webhook.failure_count() > 0) {
    return Cat(FormatCount(webhook.failure_count(), "failed attempt"), ": ", webhook.last_error());
  }
  if (!webhook.has_last_success_time()) return "nothing sent yet";
  return "last delivery " + FormatLocalTime(webhook.last_success_time());
}

}  // namespace

absl::Status RunEvents(Session& session) {
  if (session.args.json && session.args.events.writes_csv) {
    return Error(v1::INVALID_REQUEST, "--csv cannot be combined with --json");
  }
  FS_ASSIGN_OR_RETURN(std::string cursor, PrintStoredEvents(session));
  return session.args.events.follows ? FollowEvents(session, std::move(cursor)) : absl::OkStatus();
}

absl::Status RunCameraList(Session& session) {
  v1::ListCamerasRequest request;
  request.set_gallery(session.args.gallery);
  FS_ASSIGN_OR_RETURN(const v1::ListCamerasResponse list, session.client.ListCameras(request));
  for (const v1::Camera& camera : list.cameras()) {
    std::vector<std::string> columns = {
        camera.camera(), camera.connected() ? "connected" : "disconnected",
        absl::StrFormat("%.1f frames/s", camera.frames_per_second()),
        "last frame " + FormatLocalTime(camera.last_frame_time())};
    if (!camera.error().empty()) columns.push_back(camera.error());
    session.Print(camera, columns);
  }
  return absl::OkStatus();
}

absl::Status RunCameraDelete(Session& session) {
  v1::DeleteCameraRequest request;
  request.set_gallery(session.args.gallery);
  request.set_camera(session.args.camera);
  FS_ASSIGN_OR_RETURN(const auto response, session.client.DeleteCamera(request));
  session.Print(response, {Cat("Erased the camera ", request.camera(), " and its events.")});
  return absl::OkStatus();
}

absl::Status RunWebhookCreate(Session& session) {
  auto request = MakeFilteredRequest<v1::CreateWebhookRequest>(session.args);
  request.set_url(session.args.name);
  FS_ASSIGN_OR_RETURN(const auto response, session.client.CreateWebhook(request));
  session.PrintNote(Cat("Created webhook ", response.webhook_id(),
                        ". Its secret is shown only once. A printed photo also causes a match, so "
                        "do not let one open a door."));
  session.Print(response, {response.secret()});
  return absl::OkStatus();
}

absl::Status RunWebhookList(Session& session) {
  FS_ASSIGN_OR_RETURN(const v1::ListWebhooksResponse list, session.client.ListWebhooks());
  for (const v1::Webhook& webhook : list.webhooks()) {
    session.Print(webhook, {Cat(webhook.webhook_id()), webhook.url(), FormatWebhookFilter(webhook),
                            FormatWebhookState(webhook)});
  }
  return absl::OkStatus();
}

absl::Status RunWebhookDelete(Session& session) {
  v1::DeleteWebhookRequest request;
  request.set_webhook_id(session.args.id);
  FS_ASSIGN_OR_RETURN(const auto response, session.client.DeleteWebhook(request));
  session.Print(response, {Cat("Deleted webhook ", session.args.id, ".")});
  return absl::OkStatus();
}

}  // namespace facespace

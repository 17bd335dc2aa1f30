// events_bench [sqlite|postgres [EVENTS]]: listing and Identify beside many events, and the delay
// of a webhook. The servers have the stock model.

#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "client/load/fill.h"
#include "client/load/samples.h"
#include "server/events/event_store.h"
#include "server/events/event_transaction.h"
#include "tests/bench/search/timing.h"
#include "tests/events/support/test_camera.h"
#include "tests/events/support/test_receiver.h"
#include "tests/service/messages.h"
#include "tests/service/test_postgres.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr int kSubjectCount = 1000;
constexpr int kCameraCount = 4;
constexpr int64_t kSpanUs = int64_t{29} * 24 * 3600 * events::kMicrosecondsPerSecond;

// Subject N has the id N. Only the first has the face of `samples[0]`.
void EnrollSubjects(const Client& client, const std::vector<LoadSample>& samples) {
  const std::vector<LoadSample> weights = ValueOrThrow(ProjectSamples(client, samples));
  const ImpostorGenerator generator(weights);
  v1::EnrollBatch batch;
  *batch.add_items() = MakeSampleEnrollRequest("", "1", samples[0].input);
  for (int subject = 2; subject <= kSubjectCount; ++subject) {
    v1::Input input;
    *input.mutable_weights() = generator.Draw(subject);
    *batch.add_items() = MakeSampleEnrollRequest("", Cat(subject), input);
  }
  batch.set_all_or_nothing(true);
  ValueOrThrow(client.EnrollBatch(batch));
}

// Writes events without crops, which no list reads. The last camera and subject have only the
// oldest event, the worst case for a filter without an index.
void FillEventStore(const TestServer& server, const std::string& database, int64_t count) {
  const auto store = ValueOrThrow(Store::Open(server.data(), database));
  events::EventStore event_store(*store);
  events::EventTables& tables = *ValueOrThrow(event_store.OpenWriter());
  tables.BeginWriting(/*syncs=*/true);
  const events::CameraRecord first_camera = tables.ReadCameras(0).at(0);
  const int64_t start_us = events::GetTimeMicroseconds() - kSpanUs;
  std::mt19937 random(1);
  for (int64_t i = 0; i < count; ++i) {
    events::EventRow event;
    event.id = event.sequence = event.verdict_sequence = event.end_sequence =
        start_us + i * (kSpanUs / count);
    event.gallery = first_camera.gallery();
    event.camera = first_camera.id() + (i == 0 ? kCameraCount : random() % kCameraCount);
    event.subject =
        i == 0 ? kSubjectCount : (random() % 4 == 0 ? 0 : 1 + random() % (kSubjectCount - 1));
    event.details.set_end_time_us(event.id);
    tables.Put(event);
  }
  events::LogHead head = tables.ReadHead();
  head.set_last_sequence(start_us + kSpanUs);
  tables.Put(head);
  ValueOrThrow(tables.End());
}

void MeasureLists(const Client& client) {
  const int64_t middle =
      (events::GetTimeMicroseconds() - kSpanUs / 2) / events::kMicrosecondsPerSecond;
  absl::PrintF("  A page of 100, ms: first call, then median and maximum of 20\n");
  for (const std::string& filter : std::vector<std::string>{
           "", "oldest_first: true", "camera: '0'", "camera: '4'", "subject: '7'",
           "subject: '1000'", "verdict: VERDICT_MATCH", "verdict: VERDICT_UNKNOWN",
           Cat("until: ", middle), "camera: '0' subject: '7'", "camera: '0' subject: '1000'",
           "camera: '4' verdict: VERDICT_UNKNOWN",
           Cat("camera: '1' verdict: VERDICT_MATCH oldest_first: true since: ", middle)}) {
    const v1::ListEventsRequest request = Proto(filter);
    int count = 0;
    Timings timings;
    for (int run = 0; run < 20; ++run) {
      timings.values.push_back(
          Milliseconds([&] { count = ValueOrThrow(client.ListEvents(request)).events_size(); }));
    }
    absl::PrintF("    %6.2f %6.2f %6.2f  %3d events  %s\n", timings.values[0], timings.median(),
                 timings.Quantile(1), count, filter);
  }
}

// The calls alternate between the servers, so that a slow period of the machine affects both.
void MeasureIdentify(const Client& with_events, const Client& without_events,
                     const v1::Input& input) {
  v1::IdentifyRequest request;
  *request.mutable_input() = input;
  Timings with;
  Timings without;
  for (int run = 0; run < 2000; ++run) {
    with.values.push_back(Milliseconds([&] { ValueOrThrow(with_events.Identify(request)); }));
    without.values.push_back(Milliseconds([&] { ValueOrThrow(without_events.Identify(request)); }));
  }
  absl::PrintF(
      "  Identify of a photo, ms: median %.3f and p99 %.3f with events, %.3f and %.3f without\n",
      with.median(), with.Quantile(0.99), without.median(), without.Quantile(0.99));
}

// Sends `image` at 10 frames a second, and returns the time from the first frame to the webhook.
double MeasureWebhookDelay(const Client& client, const TestReceiver& receiver,
                           const std::string& image, v1::Verdict expected_verdict) {
  const size_t index = receiver.GetWebhooks().size();
  TestCamera camera(client, "0");
  const auto start = std::chrono::steady_clock::now();
  for (int frame = 1; receiver.GetWebhooks().size() == index; ++frame) {
    if (camera.SendFrame(image).faces().empty()) throw std::runtime_error("the frame has no face");
    std::this_thread::sleep_until(start + frame * std::chrono::milliseconds(100));
  }
  camera.Finish();
  const ReceivedWebhook webhook = receiver.GetWebhooks()[index];
  if (webhook.event.verdict() != expected_verdict) throw std::runtime_error(webhook.body);
  return std::chrono::duration<double, std::milli>(webhook.arrival_time - start).count();
}

void MeasureStore(bool uses_postgres, int64_t event_count) {
  std::optional<TestPostgres> postgres;
  if (uses_postgres) postgres.emplace(/*uses_fsync=*/true);
  const auto make_flags = [&] {
    return postgres ? std::vector<std::string>{"--database", postgres->CreateDatabase()}
                    : std::vector<std::string>();
  };
  const std::vector<std::string> flags = make_flags();
  TestServer server("", flags);
  const TestServer baseline("", make_flags());
  const std::vector<LoadSample> samples = RenderSamples(/*photos=*/true, 40);
  EnrollSubjects(server.client(), samples);
  EnrollSubjects(baseline.client(), samples);
  for (int camera = 0; camera <= kCameraCount; ++camera) {
    TestCamera stream(server.client(), Cat(camera));
    stream.SendFrame("");
    stream.Finish();
  }
  server.Stop();
  FillEventStore(server, flags.empty() ? "" : flags[1], event_count);
  if (postgres) TestPostgres::Ask(flags[1], "VACUUM ANALYZE");
  absl::PrintF("%s, %d events of %d subjects\n", postgres ? "PostgreSQL" : "SQLite", event_count,
               kSubjectCount);
  absl::PrintF("  Start: %.0f ms\n", Milliseconds([&] { server.Start(); }));
  if (!postgres)
    absl::PrintF("  events.db: %d MB\n",
                 std::filesystem::file_size(server.data() / "events.db") / 1'000'000);
  const Client& client = server.client();
  ValueOrThrow(client.GetStatus());
  MeasureLists(client);
  MeasureIdentify(client, baseline.client(), samples[0].input);

  const TestReceiver receiver;
  ValueOrThrow(client.CreateWebhook(Proto(Cat("url: '", receiver.url(), "'"))));
  Timings match;
  Timings unknown;
  for (int run = 0; run < 5; ++run) {
    match.values.push_back(
        MeasureWebhookDelay(client, receiver, samples[0].input.image(), v1::VERDICT_MATCH));
    unknown.values.push_back(
        MeasureWebhookDelay(client, receiver, samples.back().input.image(), v1::VERDICT_UNKNOWN));
  }
  absl::PrintF(
      "  First frame to webhook, ms: match %.1f (at most %.1f), unknown %.0f (at most %.0f)\n",
      match.median(), match.Quantile(1), unknown.median(), unknown.Quantile(1));
  absl::PrintF("  DeleteSubject with their events: %.0f ms\n",
               Milliseconds([&] { ValueOrThrow(client.DeleteSubject(Proto("subject: '7'"))); }));
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) {
  const int64_t event_count = argc > 2 ? std::stoll(argv[2]) : 1'000'000;
  for (const std::string store : {"sqlite", "postgres"}) {
    if (argc < 2 || argv[1] == store) facespace::MeasureStore(store == "postgres", event_count);
  }
}

#include "tests/events/support/test_camera.h"

#include <chrono>
#include <optional>
#include <stdexcept>
#include <thread>

#include "tests/service/faces.h"
#include "tests/support/status.h"

namespace facespace {

TestCamera::TestCamera(const Client& client, const std::string& camera, const std::string& gallery)
    : stream_(client.Track()) {
  request_.set_camera(camera);
  request_.set_gallery(gallery);
}

v1::TrackResponse TestCamera::SendFrame(const std::string& image) {
  request_.set_time_seconds(request_.time_seconds() + 0.1);
  request_.mutable_input()->set_image(image);
  stream_.Write(request_);
  if (std::optional<v1::TrackResponse> response = stream_.Read()) return *response;
  throw std::runtime_error(stream_.Finish().ToString());
}

void TestCamera::ShowPerson(int person) {
  request_.set_time_seconds(request_.time_seconds() + 10);
  SendFrame(RenderFacePng(person, 1));
}

void TestCamera::Finish() {
  stream_.Close();
  stream_.Read();
  ValueOrThrow(stream_.Finish());
}

void RecordVisits(const Client& client, const std::string& camera, const std::vector<int>& people,
                  const std::string& gallery) {
  TestCamera stream(client, camera, gallery);
  for (const int person : people) stream.ShowPerson(person);
  stream.Finish();
}

std::vector<v1::Event> ListAllEvents(const Client& client, v1::ListEventsRequest request) {
  std::vector<v1::Event> events;
  request.set_oldest_first(true);
  do {
    const v1::ListEventsResponse page = ValueOrThrow(client.ListEvents(request));
    events.append_range(page.events());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return events;
}

std::vector<std::string> GetEventSubjects(const std::vector<v1::Event>& events) {
  std::vector<std::string> subjects;
  subjects.reserve(events.size());
  for (const v1::Event& event : events) {
    subjects.push_back(event.has_subject() ? event.subject() : "unknown");
  }
  return subjects;
}

void WaitUntil(const std::function<bool()>& condition, std::source_location location) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(Cat("timed out at ", location.file_name(), ":", location.line()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace facespace

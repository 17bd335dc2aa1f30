// A Track stream from a named camera, and waiting for its effects.

#ifndef FACESPACE_TESTS_EVENTS_SUPPORT_TEST_CAMERA_H_
#define FACESPACE_TESTS_EVENTS_SUPPORT_TEST_CAMERA_H_

#include <functional>
#include <source_location>
#include <string>
#include <vector>

#include "client/client.h"

namespace facespace {

// Each function throws if a call fails.
class TestCamera {
 public:
  TestCamera(const Client& client, const std::string& camera, const std::string& gallery = "");

  // Sends `image` a tenth of a second after the last frame, by the stream's time.
  v1::TrackResponse SendFrame(const std::string& image);

  // Starts a new track, with one frame of the synthetic `person`.
  void ShowPerson(int person);

  // Half-closes the stream, and waits for its end.
  void Finish();

 private:
  Stream<v1::TrackRequest, v1::TrackResponse> stream_;
  v1::TrackRequest request_;
};

// Stores one event for each of the synthetic `people`.
void RecordVisits(const Client& client, const std::string& camera, const std::vector<int>& people,
                  const std::string& gallery = "");

// The events of all pages of `request`, oldest first.
std::vector<v1::Event> ListAllEvents(const Client& client, v1::ListEventsRequest request = {});

// The subject of each event, or "unknown".
std::vector<std::string> GetEventSubjects(const std::vector<v1::Event>& events);

// Throws if `condition` stays false for a minute.
void WaitUntil(const std::function<bool()>& condition,
               std::source_location location = std::source_location::current());

}  // namespace facespace

#endif  // FACESPACE_TESTS_EVENTS_SUPPORT_TEST_CAMERA_H_

// Requests and queries that the tests of this directory share.

#ifndef FACESPACE_TESTS_GALLERIES_HELPERS_H_
#define FACESPACE_TESTS_GALLERIES_HELPERS_H_

#include <gmock/gmock.h>

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {

// `fields` are further fields of the request, in protobuf's text format.
inline absl::StatusOr<v1::EnrollResponse> EnrollSample(const Client& client,
                                                       const std::string& subject, int person,
                                                       int sample, const std::string& fields = "") {
  v1::EnrollRequest request = MakeEnrollRequest(subject, RenderFacePng(person, sample));
  request.MergeFrom(v1::EnrollRequest(Proto(fields)));
  return client.Enroll(request);
}

inline std::vector<std::string> ListNames(const Client& client, const std::string& fields = "") {
  std::vector<std::string> names;
  const v1::ListSubjectsResponse response = ValueOrThrow(client.ListSubjects(Proto(fields)));
  for (const v1::Subject& subject : response.subjects()) names.push_back(subject.subject());
  return names;
}

inline v1::Subject FetchSubject(const Client& client, const std::string& name) {
  return ValueOrThrow(client.GetSubject(Proto(Cat("subject: '", name, "'"))));
}

template <typename Response>
std::vector<int64_t> GetFaceIds(const Response& response) {
  std::vector<int64_t> ids;
  for (const auto& face : response.faces()) ids.push_back(face.face_id());
  return ids;
}

using OutputTable = std::vector<std::vector<std::string>>;

// Runs a command that must succeed, and splits its output into lines and columns.
inline OutputTable RunCli(const TestServer& server, const std::vector<std::string>& arguments) {
  const ProcessResult result = server.Cli(arguments);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  OutputTable table;
  for (const absl::string_view line : absl::StrSplit(result.out, '\n', absl::SkipEmpty())) {
    table.push_back(absl::StrSplit(line, '\t'));
  }
  return table;
}

template <typename Condition>
bool WaitUntil(const Condition& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return true;
}

}  // namespace facespace

#endif  // FACESPACE_TESTS_GALLERIES_HELPERS_H_

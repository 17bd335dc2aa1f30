// identify HOST:PORT NAME PHOTO PROBE enrols PHOTO as NAME, and prints who is in PROBE.

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>

#include "client/client.h"

namespace {

std::string ReadAll(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

absl::Status Run(const facespace::Client& client, char** argv) {
  facespace::v1::EnrollRequest enrolment;
  enrolment.set_subject(argv[2]);
  enrolment.mutable_input()->set_image(ReadAll(argv[3]));
  if (const auto enrolled = client.Enroll(enrolment); !enrolled.ok()) return enrolled.status();

  facespace::v1::IdentifyRequest query;
  query.mutable_input()->set_image(ReadAll(argv[4]));
  const auto answer = client.Identify(query);
  if (!answer.ok()) return answer.status();
  for (const auto& face : answer->faces()) {
    std::cout << facespace::v1::Verdict_Name(face.verdict()) << ' ' << face.subject() << '\n';
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const char* key = std::getenv("FACESPACE_API_KEY");
  if (argc != 5 || key == nullptr) {
    std::cerr << "usage: FACESPACE_API_KEY=KEY identify HOST:PORT NAME PHOTO PROBE\n";
    return 2;
  }
  const absl::Status status = Run(facespace::Client({.server = argv[1], .api_key = key}), argv);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

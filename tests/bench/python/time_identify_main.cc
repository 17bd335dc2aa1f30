// time_identify HOST:PORT PHOTO COUNT calls Identify COUNT times with the key in FACESPACE_API_KEY,
// and prints the seconds that each call took. python_bench compares the Python package with it.

#include <chrono>
#include <iostream>
#include <string>

#include "client/client.h"
#include "core/base/file.h"
#include "core/base/local_server.h"
#include "proto/limits.h"

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const facespace::Client client(
      {.server = argv[1],
       .api_key = facespace::ReadKeyFromEnvironment("FACESPACE_API_KEY").value()});
  const std::string photo = facespace::ReadFile(argv[2], facespace::kMaxImageBytes).value();
  for (int remaining = std::stoi(argv[3]); remaining > 0; --remaining) {
    const auto start = std::chrono::steady_clock::now();
    facespace::v1::IdentifyRequest request;
    request.mutable_input()->set_image(photo);
    if (client.Identify(request).value().faces().empty()) return 1;
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
              << '\n';
  }
}

// Deterministic driver for a fuzz target without libFuzzer. Takes libFuzzer's -runs=N and -seed=N,
// or files to replay.

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <random>

#include "core/base/file.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using std::string_view_literals::operator""sv;

constexpr unsigned kTimeoutSeconds = 60;
constexpr std::string_view kDictionary[] = {"\0"sv,
                                            "\0\0\0\0"sv,
                                            "\xff\xff\xff\xff",
                                            "\xff\xff\xff\x7f",
                                            "\x7f",
                                            "\x80",
                                            "\0\0\xc0\x7f"sv,
                                            "-1",
                                            "0",
                                            "1e999",
                                            "4294967296",
                                            "\"",
                                            "\n",
                                            "\r",
                                            ";",
                                            ",",
                                            ":",
                                            "[",
                                            "{",
                                            "<",
                                            "\\"};

const std::string* running_input = nullptr;

void SaveInputAndDie(int signal) {
  constexpr std::string_view kMessage = "the input is in ./fuzz-crash\n";
  if (running_input != nullptr &&
      write(creat("fuzz-crash", 0600), running_input->data(), running_input->size()) >= 0) {
    std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void Mutate(std::string& input, const std::vector<std::string>& seeds, std::mt19937_64& rng) {
  // Headers and trailers hold most of a format's structure.
  const size_t max_offset =
      rng() % 3 == 0 ? input.size() : std::min<size_t>(input.size(), 16 << rng() % 6);
  const size_t offset = rng() % (max_offset + 1);
  const size_t position = rng() % 4 == 0 ? input.size() - offset : offset;
  const size_t length = 1 + rng() % (size_t{1} << rng() % 8);
  const std::string_view token = kDictionary[rng() % std::size(kDictionary)];
  const std::string& other = seeds[rng() % seeds.size()];
  switch (rng() % 10) {
    case 0:
      input.resize(position);
      break;
    case 1:
      input.erase(position, length);
      break;
    case 2:
      input.insert(position, input.substr(position, length));
      break;
    case 3:
      input.insert(position, other, rng() % (other.size() + 1), length);
      break;
    case 4:
      input.insert(position, token);
      break;
    case 5:
    case 6:
      input.replace(position, token.size(), token);
      break;
    case 7:
      input.replace(position, 1, 1, static_cast<char>(rng()));
      break;
    default:
      if (position < input.size())
        input[position] = static_cast<char>(input[position] ^ (1 << rng() % 8));
  }
}

void RunInput(const std::string& input) {
  // An exact-size allocation lets AddressSanitizer detect reads past the end.
  const std::vector<uint8_t> bytes(input.begin(), input.end());
  running_input = &input;
  alarm(kTimeoutSeconds);
  LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  running_input = nullptr;
}

void RunMutations(uint64_t runs, uint64_t seed) {
  const std::vector<std::string> seeds = MakeFuzzSeeds();
  for (const std::string& input : seeds) RunInput(input);
  std::mt19937_64 rng(seed);
  for (uint64_t run = 0; run < runs; ++run) {
    std::string input = seeds[run % seeds.size()];
    do {
      Mutate(input, seeds, rng);
    } while (rng() % 2 == 0);
    RunInput(input);
  }
  std::cout << runs << " mutations of " << seeds.size() << " seeds passed\n";
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) {
  LLVMFuzzerInitialize(&argc, &argv);
  for (const int signal : {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGSEGV})
    std::signal(signal, facespace::SaveInputAndDie);
  uint64_t runs = 1000;
  uint64_t seed = 1;
  bool replayed = false;
  for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
    if (argument.starts_with("-runs=")) {
      runs = std::stoull(argument.substr(6));
    } else if (argument.starts_with("-seed=")) {
      seed = std::stoull(argument.substr(6));
    } else {
      facespace::RunInput(facespace::ValueOrThrow(facespace::ReadFile(argument, size_t{1} << 30)));
      replayed = true;
    }
  }
  if (!replayed) facespace::RunMutations(runs, seed);
}

// search_bench [writes|predict|scan]: times search and galleries against their peers.

#include <cstdio>
#include <string_view>
#include <utility>

#include "tests/bench/search/sections.h"

int main(int argc, char** argv) {
  bool ran = false;
  for (const auto& [name, section] :
       {std::pair("writes", &facespace::BenchWrites),
        std::pair("predict", &facespace::BenchPredict), std::pair("scan", &facespace::BenchScan)}) {
    if (argc > 1 && std::string_view(argv[1]) != name) continue;
    ran = true;
    if (!section()) {
      std::fprintf(stderr, "search_bench: incorrect results in %s\n", name);
      return 1;
    }
  }
  if (!ran) std::fputs("usage: search_bench [writes|predict|scan]\n", stderr);
  return ran ? 0 : 2;
}

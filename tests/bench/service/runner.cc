#include "tests/bench/service/runner.h"

#include <algorithm>
#include <iostream>

#include "tests/support/files.h"

namespace facespace {

int RunBenchSections(std::span<const BenchSection> sections, std::span<char* const> names) {
  for (const std::string name : names) {
    if (std::ranges::contains(sections, name, &BenchSection::name)) continue;
    std::cerr << "There is no section " << name << ". Choose from:";
    for (const BenchSection& section : sections) std::cerr << ' ' << section.name;
    std::cerr << '\n';
    return 2;
  }
  setvbuf(stdout, nullptr, _IOLBF, 0);
  int status = 0;
  for (const BenchSection& section : sections) {
    if (names.empty() ? !section.by_default : !std::ranges::contains(names, section.name)) continue;
    const auto missing = std::ranges::find_if(
        section.data, [](const std::string& set) { return !exists(GetDataPath(set)); });
    try {
      if (missing == section.data.end()) {
        section.run();
      } else {
        std::cout << section.name << ": skipped, since there is no " << GetDataPath(*missing)
                  << '\n';
      }
    } catch (const std::exception& error) {
      std::cerr << section.name << " failed: " << error.what() << '\n';
      status = 1;
    }
    std::cout << '\n';
  }
  return status;
}

}  // namespace facespace

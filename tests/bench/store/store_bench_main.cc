// store_bench [sqlite|postgres|calls [FACES]]: each store's cost by size, and throughput with and
// without the gateway.

#include <string>

#include "tests/bench/store/calls.h"
#include "tests/bench/store/sizes.h"

int main(int argc, char** argv) {
  const auto is_selected = [&](std::string_view part) { return argc < 2 || argv[1] == part; };
  const auto faces = [&](int default_count) {
    return argc > 2 ? std::stoi(argv[2]) : default_count;
  };
  if (is_selected("sqlite")) facespace::MeasureSqlite(faces(1'000'000));
  if (is_selected("postgres")) facespace::MeasurePostgres(faces(1'000'000));
  if (is_selected("calls")) facespace::MeasureCalls(faces(10'000));
}

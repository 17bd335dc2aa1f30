facespace_library(store_bench DEPS facespace::test_service SQLite3::SQLite3
  nlohmann_json::nlohmann_json)
facespace_program(store_bench store_bench_main.cc facespace::store_bench)

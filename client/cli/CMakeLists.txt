facespace_library(cli DEPS facespace::client_flags facespace::dataset
  PRIVATE facespace::archive facespace::locate nlohmann_json::nlohmann_json)
facespace_program(facespace cli_main.cc facespace::cli CLI11::CLI11)
# CLI11 is slow to optimise, and nothing in the parser is hot.
target_compile_options(facespace PRIVATE -Og)

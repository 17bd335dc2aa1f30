facespace_library(test_events DEPS facespace::test_service nlohmann_json::nlohmann_json
  PRIVATE Poco::Net)
target_compile_options(facespace_test_events PRIVATE -Og)
# Clang finds Poco's calls of format ambiguous once <format> has been included.
target_compile_options(facespace_test_events PRIVATE "SHELL:-include Poco/Format.h")

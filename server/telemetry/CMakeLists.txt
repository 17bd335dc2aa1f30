find_package(spdlog REQUIRED GLOBAL)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)
facespace_library(telemetry DEPS facespace::base facespace::api
  PRIVATE spdlog::spdlog nlohmann_json::nlohmann_json PkgConfig::prometheus)

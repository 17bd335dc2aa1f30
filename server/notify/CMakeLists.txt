pkg_check_modules(notify_libraries REQUIRED IMPORTED_TARGET GLOBAL libcurl libmosquitto)
facespace_library(notify DEPS facespace::events
  PRIVATE PkgConfig::notify_libraries OpenSSL::Crypto nlohmann_json::nlohmann_json)
target_compile_definitions(facespace_notify PRIVATE FACESPACE_VERSION="${PROJECT_VERSION}")

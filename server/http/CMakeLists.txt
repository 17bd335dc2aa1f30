pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd gnutls)
find_package(Poco REQUIRED COMPONENTS Net GLOBAL)
facespace_library(http DEPS facespace::dispatch
  PRIVATE PkgConfig::microhttpd Poco::Net nlohmann_json::nlohmann_json)
target_compile_definitions(facespace_http PRIVATE FACESPACE_VERSION="${PROJECT_VERSION}")

# The protos with their comments, for the OpenAPI file.
file(GLOB protos ${PROJECT_SOURCE_DIR}/proto/facespace/v1/*.proto)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${protos})
execute_process(COMMAND ${Protobuf_PROTOC_EXECUTABLE} -I ${PROJECT_SOURCE_DIR}/proto
  --include_imports --include_source_info -o ${CMAKE_CURRENT_BINARY_DIR}/service.pb
  facespace/v1/service.proto COMMAND_ERROR_IS_FATAL ANY)
facespace_embed(facespace_http CommentedProtos ${CMAKE_CURRENT_BINARY_DIR}/service.pb)

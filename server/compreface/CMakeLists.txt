facespace_library(compreface DEPS facespace::http PRIVATE nlohmann_json::nlohmann_json)
facespace_compile_protos(facespace_compreface ${PROJECT_SOURCE_DIR} server/compreface/messages)
target_compile_definitions(facespace_compreface PRIVATE FACESPACE_VERSION="${PROJECT_VERSION}")

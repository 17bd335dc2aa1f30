facespace_test(tools facespace::dataset facespace::image facespace::model facespace::test_onnx
  Poco::Net nlohmann_json::nlohmann_json)
add_dependencies(tools_test facespace-model)
# Clang finds Poco's calls of format ambiguous once <format> has been included.
target_compile_options(tools_test PRIVATE "SHELL:-include Poco/Format.h")

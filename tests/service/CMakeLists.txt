facespace_library(test_service DEPS facespace::client facespace::test_support facespace::train
  PRIVATE facespace::synthetic)
target_compile_options(facespace_test_service PRIVATE -Og)
add_dependencies(facespace_test_service facespace-server facespace)

execute_process(COMMAND pg_config --bindir OUTPUT_VARIABLE postgres_bin
  OUTPUT_STRIP_TRAILING_WHITESPACE)
target_compile_definitions(facespace_test_service PRIVATE FACESPACE_POSTGRES_BIN="${postgres_bin}"
  FACESPACE_DEPLOY="${PROJECT_SOURCE_DIR}/deploy")

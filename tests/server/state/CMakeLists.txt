facespace_test(state facespace::state SQLite3::SQLite3)
target_compile_definitions(state_test PRIVATE
  FACESPACE_SAMPLES="${PROJECT_SOURCE_DIR}/tests/e2e/samples")

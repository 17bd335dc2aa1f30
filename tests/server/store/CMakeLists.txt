facespace_test(store facespace::store facespace::test_service SQLite3::SQLite3)
target_compile_definitions(store_test PRIVATE
  FACESPACE_SAMPLES="${PROJECT_SOURCE_DIR}/tests/e2e/samples")

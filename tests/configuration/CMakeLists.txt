add_test(NAME configuration
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(configuration PROPERTIES TIMEOUT 120)

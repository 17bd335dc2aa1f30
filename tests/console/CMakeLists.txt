foreach(name http console access events firefox layout safety)
  string(REGEX REPLACE "^(access|events|firefox|layout|safety)$" "console_\\1" test_name ${name})
  add_test(NAME ${test_name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${name}.test ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_tests_properties(${test_name} PROPERTIES TIMEOUT 600)
endforeach()

if(FACESPACE_BENCHMARKS)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bench/console_bench
    CONTENT "#!/bin/sh\nexec '${CMAKE_CURRENT_SOURCE_DIR}/run.sh' bench '${CMAKE_RUNTIME_OUTPUT_DIRECTORY}'\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
endif()

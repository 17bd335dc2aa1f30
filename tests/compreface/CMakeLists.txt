set(run ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_test(NAME compreface COMMAND ${run} test)
set_tests_properties(compreface PROPERTIES TIMEOUT 600)

if(FACESPACE_BENCHMARKS)
  list(JOIN run "' '" quoted_run)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bench/compreface_bench
    CONTENT "#!/bin/sh\nexec '${quoted_run}' bench\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
endif()

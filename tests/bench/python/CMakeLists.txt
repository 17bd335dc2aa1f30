add_executable(time_identify EXCLUDE_FROM_ALL time_identify_main.cc)
target_link_libraries(time_identify PRIVATE facespace::client facespace::base)
set_target_properties(time_identify PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_dependencies(benchmarks time_identify)

set(helpers ${PROJECT_SOURCE_DIR}/tests/python)
foreach(name camera_bench python_bench)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bench/${name} CONTENT "#!/bin/sh
export PYTHONPATH='${helpers}' PATH='${CMAKE_RUNTIME_OUTPUT_DIRECTORY}:${PROJECT_BINARY_DIR}/bench':$PATH
exec '${helpers}/run.sh' '${CMAKE_CURRENT_SOURCE_DIR}/${name}.py'\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
endforeach()

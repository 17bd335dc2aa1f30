set(pytest ${CMAKE_CURRENT_SOURCE_DIR}/run.sh -m pytest -q -p no:cacheprovider)
add_test(NAME python COMMAND ${pytest} --ignore camera WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME camera_e2e COMMAND ${pytest} -rs camera WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python camera_e2e PROPERTIES TIMEOUT 600
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

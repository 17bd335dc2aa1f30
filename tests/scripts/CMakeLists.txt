add_test(NAME scripts_count_jobs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/count_jobs_test.sh)
add_test(NAME scripts_install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh)

add_test(NAME deploy_alerts
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/alerts_test.sh ${PROJECT_BINARY_DIR}/prometheus)
add_test(NAME deploy_gateway_upload
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gateway_upload_test.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(deploy_alerts deploy_gateway_upload PROPERTIES TIMEOUT 300)

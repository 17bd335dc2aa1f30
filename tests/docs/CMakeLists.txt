foreach(page tutorial operating http training evaluation load-testing events camera)
  add_test(NAME docs_${page} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_page.sh
    ${PROJECT_SOURCE_DIR}/docs/${page}.md ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_tests_properties(docs_${page} PROPERTIES TIMEOUT 300)
endforeach()

add_test(NAME demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_demo.sh)
set_tests_properties(demo PROPERTIES TIMEOUT 300)

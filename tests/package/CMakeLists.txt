# The examples are standalone projects. This target exists so that they are linted.
add_library(examples OBJECT EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/client/examples/compare.cc ${PROJECT_SOURCE_DIR}/client/examples/identify.cc
  ${PROJECT_SOURCE_DIR}/client/examples/in_process/train_and_identify.cc)
target_link_libraries(examples PRIVATE facespace::client facespace::core)
set_target_properties(examples PROPERTIES UNITY_BUILD OFF)

# These run outside the checkout, on the unpacked Debian packages or on a clone.
foreach(part examples find_package fetch_content headers)
  add_test(NAME package_${part} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${part}
    ${PROJECT_BINARY_DIR}/packages/unpacked)
  set_tests_properties(package_${part} PROPERTIES FIXTURES_REQUIRED packages TIMEOUT 600)
endforeach()

add_test(NAME package_rpath COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_rpath.sh ${PROJECT_BINARY_DIR})

add_test(NAME package_debs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/unpack.sh ${PROJECT_BINARY_DIR})
set_tests_properties(package_debs PROPERTIES FIXTURES_SETUP packages)

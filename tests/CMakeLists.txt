find_package(GTest REQUIRED)

add_subdirectory(support)

# Runs the tests of NAME_test that match FILTER again, with every TestServer on PostgreSQL.
function(facespace_test_on_postgres name filter)
  add_test(NAME ${name}_postgres COMMAND ${name}_test --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name}_postgres PROPERTIES
    TIMEOUT 900 ENVIRONMENT FACESPACE_TEST_STORE=postgres)
endfunction()

# The directories whose tests `./run sanitize` builds and runs: the server, the parsers of untrusted
# input, and the fuzzers.
set(sanitized_directories
  server fuzz core/archive core/base core/image core/inference core/model core/tools/import
  core/train/dataset)
list(JOIN sanitized_directories "|" sanitized_pattern)

# The directories mirror the source tree, and each is one program.
file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
list(REMOVE_ITEM lists CMakeLists.txt support/CMakeLists.txt cpus/CMakeLists.txt)
if(NOT FACESPACE_BENCHMARKS)
  list(FILTER lists EXCLUDE REGEX "^bench/")
endif()
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH directory)
  add_subdirectory(${directory})
  if(directory MATCHES "^(${sanitized_pattern})(/|$)")
    get_property(targets DIRECTORY ${directory} PROPERTY BUILDSYSTEM_TARGETS)
    add_dependencies(sanitized_tests ${targets})
    set_property(DIRECTORY ${directory} PROPERTY LABELS sanitize)
  endif()
endforeach()

# Each directory is one target, built from its .cc files.

# facespace_library(NAME [DEPS target...] [PRIVATE target...] [ALONE file...])
# Defines facespace::NAME from every .cc file but *_main.cc. ALONE files stay out of the unity
# build, as Highway's kernels must, since they include themselves once for each CPU.
function(facespace_library name)
  cmake_parse_arguments(ARG "" "" "DEPS;PRIVATE;ALONE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "_main\\.cc$")
  add_library(facespace_${name} STATIC ${sources})
  add_library(facespace::${name} ALIAS facespace_${name})
  target_include_directories(facespace_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(facespace_${name} PUBLIC cxx_std_23)
  target_link_libraries(facespace_${name} PUBLIC ${ARG_DEPS} PRIVATE ${ARG_PRIVATE})
  set_source_files_properties(${ARG_ALONE} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# The targets that `./run` builds.
if(PROJECT_IS_TOP_LEVEL)
  foreach(group programs demo_programs benchmarks sanitized_tests generated_sources)
    add_custom_target(${group})
  endforeach()
endif()

# facespace_program(NAME MAIN_FILE target...)
# A NAME that ends in _bench goes to build/bench, where `./run bench` finds it.
function(facespace_program name main)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_compile_definitions(${name} PRIVATE FACESPACE_VERSION="${PROJECT_VERSION}")
  if(name MATCHES "_bench$")
    set_target_properties(${name} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench EXCLUDE_FROM_ALL ON)
    add_dependencies(benchmarks ${name})
  endif()
endfunction()

# facespace_test(NAME target...)
# Defines the GoogleTest program NAME_test from the directory's .cc files.
function(facespace_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE ${ARGN} facespace::test_support GTest::gmock_main)
  target_compile_options(${name}_test PRIVATE -Og)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

# facespace_embed(TARGET SYMBOL FILE)
# Builds FILE into TARGET, as `std::string_view facespace::embedded::SYMBOL()`.
function(facespace_embed target symbol file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${symbol}.cc)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cc.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
  # The hash tells compiler caches, which do not see .incbin, that the file changed.
  file(SHA256 ${file} hash)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  set_source_files_properties(${source} PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -frandom-seed=${hash})
endfunction()

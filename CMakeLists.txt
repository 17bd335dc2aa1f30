cmake_minimum_required(VERSION 4.4)
project(facespace VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Face recognition service on eigenspaces")

option(FACESPACE_CORE "Inside another project, build facespace::core beside the client" OFF)
option(FACESPACE_TESTS "Build the tests" OFF)
option(FACESPACE_BENCHMARKS "Build the benchmarks, which need the peers' libraries" OFF)
option(FACESPACE_WERROR "Treat compiler warnings as errors" OFF)
set(FACESPACE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)
include(cmake/ClientDependencies.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Runtime.cmake)
endif()
add_subdirectory(proto)
if(PROJECT_IS_TOP_LEVEL OR FACESPACE_CORE)
  include(cmake/CoreDependencies.cmake)
  find_package(CLI11 REQUIRED)
  add_subdirectory(core)
endif()
add_subdirectory(client)

# Another project gets the libraries alone.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_subdirectory(server)
add_dependencies(demo_programs facespace-model facespace-server facespace)
add_dependencies(programs demo_programs)
add_dependencies(benchmarks programs)
include(cmake/Install.cmake)

if(FACESPACE_TESTS OR FACESPACE_BENCHMARKS)
  enable_testing()
  add_subdirectory(tests)
endif()

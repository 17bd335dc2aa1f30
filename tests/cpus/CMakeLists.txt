# The tests of the vector kernels, as a project that needs only the core's libraries. check.sh
# builds it for Arm64.
cmake_minimum_required(VERSION 4.4)
project(facespace_kernels C CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(FACESPACE_CORE ON)
add_subdirectory(../.. facespace EXCLUDE_FROM_ALL)
find_package(GTest REQUIRED)
find_package(hwy REQUIRED)

add_executable(kernels_test ../core/search/index_test.cc ../core/search/kernels_test.cc
  ../core/model/projector_test.cc ../core/locate/network_test.cc ../../core/train/detector/adam_optimizer.cc)
target_link_libraries(kernels_test PRIVATE facespace::model facespace::search facespace::synthetic
  hwy::hwy GTest::gmock_main)
target_compile_options(kernels_test PRIVATE -Wno-cpp)

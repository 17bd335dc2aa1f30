# The CMakeLists.txt of the project in which check.sh compiles each installed header.
cmake_minimum_required(VERSION 4.4)
project(facespace_headers CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(facespace REQUIRED)
file(GLOB sources *.cc)
add_library(headers OBJECT ${sources})
target_link_libraries(headers PRIVATE facespace::client facespace::core)

# A project of its own. It takes an installed facespace, or with -DFACESPACE_GIT=URL fetches one.
cmake_minimum_required(VERSION 4.4)
project(facespace_examples CXX)

if(FACESPACE_GIT)
  include(FetchContent)
  FetchContent_Declare(facespace GIT_REPOSITORY ${FACESPACE_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(facespace)
else()
  find_package(facespace REQUIRED)
endif()

add_executable(identify identify.cc)
target_link_libraries(identify PRIVATE facespace::client)

if(TARGET facespace::core)
  add_executable(compare compare.cc)
  target_link_libraries(compare PRIVATE facespace::core)
endif()

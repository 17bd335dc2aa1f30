# A standalone project that uses an installed facespace.
cmake_minimum_required(VERSION 4.4)
project(facespace_in_process_example CXX)

find_package(facespace REQUIRED)
add_executable(train_and_identify train_and_identify.cc)
target_link_libraries(train_and_identify PRIVATE facespace::core)

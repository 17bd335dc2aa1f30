# In the order in which the directories may include each other.
foreach(directory telemetry store state events notify auth app dispatch rpc http compreface console)
  add_subdirectory(${directory})
endforeach()

facespace_library(server DEPS facespace::rpc facespace::compreface facespace::console)
facespace_program(facespace-server server_main.cc facespace::server facespace::allocator
  facespace::quick_start CLI11::CLI11)

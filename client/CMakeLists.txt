facespace_library(client DEPS facespace::api PRIVATE PkgConfig::grpc)
facespace_grpc_stubs(facespace_client service)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
foreach(directory flags cli load camera)
  add_subdirectory(${directory})
endforeach()

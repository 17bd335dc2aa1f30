# facespace_compile_protos(TARGET ROOT NAME...) compiles the messages of each ROOT/NAME.proto.
function(facespace_compile_protos target root)
  set(out ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${out})
  foreach(name ${ARGN})
    add_custom_command(
      OUTPUT ${out}/${name}.pb.cc ${out}/${name}.pb.h
      COMMAND protobuf::protoc -I ${root} -I ${PROJECT_SOURCE_DIR}/proto --cpp_out ${out}
        ${root}/${name}.proto
      DEPENDS ${root}/${name}.proto)
    target_sources(${target} PRIVATE ${out}/${name}.pb.cc)
    set_source_files_properties(${out}/${name}.pb.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
  if(PROJECT_IS_TOP_LEVEL)
    add_dependencies(generated_sources ${target})
  endif()
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
endfunction()

# facespace_proto(TARGET NAME...) does so for facespace/v1/NAME.proto.
function(facespace_proto target)
  list(TRANSFORM ARGN PREPEND facespace/v1/ OUTPUT_VARIABLE names)
  facespace_compile_protos(${target} ${PROJECT_SOURCE_DIR}/proto ${names})
endfunction()

# facespace_grpc_stubs(TARGET NAME) compiles the gRPC stubs of facespace/v1/NAME.proto into TARGET.
function(facespace_grpc_stubs target name)
  if(NOT GRPC_CPP_PLUGIN)
    message(FATAL_ERROR "grpc_cpp_plugin was not found. Debian has it in protobuf-compiler-grpc.")
  endif()
  set(root ${PROJECT_SOURCE_DIR}/proto)
  set(out ${PROJECT_BINARY_DIR}/generated)
  set(stem facespace/v1/${name})
  add_custom_command(
    OUTPUT ${out}/${stem}.grpc.pb.cc ${out}/${stem}.grpc.pb.h
    COMMAND protobuf::protoc -I ${root} --grpc_out ${out}
      --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${root}/${stem}.proto
    DEPENDS ${root}/${stem}.proto)
  target_sources(${target} PRIVATE ${out}/${stem}.grpc.pb.cc)
  # Most of the file is templates for servers and asynchronous calls, which are slow to optimise.
  set_source_files_properties(${out}/${stem}.grpc.pb.cc PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Og)
  if(PROJECT_IS_TOP_LEVEL)
    add_dependencies(generated_sources ${target})
  endif()
endfunction()

facespace_library(errors DEPS absl::status absl::statusor absl::strings absl::str_format)
facespace_proto(facespace_errors errors)

add_subdirectory(api)

# Dependencies of facespace::client. The installed package includes this file too.

find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(absl REQUIRED)
# gRPC's own CMake files require the code generators of every language.
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
# Needed to build the client, but not to link an installed one.
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin)

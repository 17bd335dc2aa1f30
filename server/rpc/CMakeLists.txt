facespace_library(rpc DEPS facespace::dispatch PRIVATE PkgConfig::grpc)

find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)
facespace_compile_protos(facespace_rpc ${GRPC_PROTO_DIR}
  grpc/health/v1/health grpc/reflection/v1alpha/reflection)

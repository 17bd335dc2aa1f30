facespace_find_opencv(imgcodecs)
facespace_library(service_bench DEPS facespace::load facespace::search_bench facespace::test_service
  opencv::imgproc opencv::imgcodecs PRIVATE PkgConfig::grpc)
target_compile_definitions(facespace_service_bench PRIVATE
  FACESPACE_ONNX_PEER="${CMAKE_CURRENT_SOURCE_DIR}/onnx_peer.sh"
  FACESPACE_ONNX_PREFIX="${PROJECT_BINARY_DIR}/onnxruntime"
  FACESPACE_DLIB_PEER="${CMAKE_CURRENT_SOURCE_DIR}/dlib_peer.sh"
  FACESPACE_DLIB_PREFIX="${PROJECT_BINARY_DIR}/dlib")
# The peers are processes of this program, so they get the server's allocator.
facespace_program(service_bench service_bench_main.cc facespace::service_bench facespace::allocator)
add_dependencies(service_bench facespace-model)

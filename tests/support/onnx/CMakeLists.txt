facespace_library(test_onnx DEPS facespace::errors ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
target_compile_definitions(facespace_test_onnx PUBLIC ONNX_ML ONNX_NAMESPACE=onnx)

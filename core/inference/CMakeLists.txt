facespace_library(inference DEPS facespace::errors
  PRIVATE ${DNNL_LIBRARY} ${OPENMP_LIBRARY} ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf hwy::hwy
  ALONE kernels.cc)
target_compile_definitions(facespace_inference PRIVATE ONNX_ML ONNX_NAMESPACE=onnx)
# Loading a network folds and quantises millions of weights in plain loops.
target_compile_options(facespace_inference PRIVATE -O3 -fno-trapping-math)

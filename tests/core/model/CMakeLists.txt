facespace_test(model facespace::train facespace::stock facespace::synthetic hwy::hwy)
target_compile_definitions(model_test PRIVATE
  FACESPACE_MODEL_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")

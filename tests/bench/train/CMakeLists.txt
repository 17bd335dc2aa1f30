facespace_program(train_bench train_bench_main.cc facespace::train facespace::synthetic
  facespace::subspace facespace::test_support)
target_compile_definitions(train_bench PRIVATE
  FACESPACE_SKLEARN_PEER="${CMAKE_CURRENT_SOURCE_DIR}/sklearn_peer.py")
add_dependencies(train_bench facespace-model)

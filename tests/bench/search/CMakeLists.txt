facespace_find_opencv(face)
facespace_library(search_bench DEPS facespace::core
  facespace::test_support opencv::core opencv::face)
target_compile_definitions(facespace_search_bench PRIVATE
  FACESPACE_FAISS_PEER="${CMAKE_CURRENT_SOURCE_DIR}/faiss_peer.sh"
  FACESPACE_FAISS_PREFIX="${PROJECT_BINARY_DIR}/faiss")
facespace_program(search_bench search_bench_main.cc facespace::search_bench)

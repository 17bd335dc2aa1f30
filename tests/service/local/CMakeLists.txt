facespace_library(test_local_service DEPS facespace::dispatch)
target_compile_options(facespace_test_local_service PRIVATE -Og)

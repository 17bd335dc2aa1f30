facespace_library(test_support DEPS facespace::base GTest::gmock)
target_compile_options(facespace_test_support PRIVATE -Og)

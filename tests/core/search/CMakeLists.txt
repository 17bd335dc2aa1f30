facespace_test(search facespace::search hwy::hwy)

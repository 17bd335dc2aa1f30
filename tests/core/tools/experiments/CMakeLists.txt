facespace_test(experiments facespace::experiments)

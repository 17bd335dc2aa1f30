facespace_test(dataset facespace::dataset)

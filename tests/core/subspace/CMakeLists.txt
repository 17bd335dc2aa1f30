facespace_test(subspace facespace::subspace)

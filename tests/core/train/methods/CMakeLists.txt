facespace_test(train facespace::train facespace::gallery facespace::synthetic facespace::subspace)

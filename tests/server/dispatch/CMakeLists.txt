facespace_test(dispatch facespace::dispatch facespace::stock)

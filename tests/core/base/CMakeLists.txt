facespace_test(base facespace::base)

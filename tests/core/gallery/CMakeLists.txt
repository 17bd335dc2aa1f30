facespace_test(gallery facespace::gallery facespace::train)

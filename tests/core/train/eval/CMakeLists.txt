facespace_test(eval facespace::eval)

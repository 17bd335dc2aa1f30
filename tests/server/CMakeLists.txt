facespace_test(server facespace::server)

facespace_test(server_http facespace::http)

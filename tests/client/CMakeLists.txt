facespace_test(client facespace::cli)
add_dependencies(client_test facespace)

facespace_library(client_flags DEPS facespace::client facespace::base)

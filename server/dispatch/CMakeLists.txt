facespace_library(dispatch DEPS facespace::app PRIVATE OpenSSL::SSL)

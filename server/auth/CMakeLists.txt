facespace_library(auth DEPS facespace::state PRIVATE OpenSSL::Crypto)

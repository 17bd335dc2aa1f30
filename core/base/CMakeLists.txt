facespace_library(base DEPS facespace::errors Threads::Threads
  PRIVATE OpenSSL::Crypto PkgConfig::utf8proc)

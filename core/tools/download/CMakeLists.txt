find_package(CURL REQUIRED)
facespace_library(download DEPS facespace::base PRIVATE CURL::libcurl)

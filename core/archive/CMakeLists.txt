facespace_library(archive DEPS facespace::base facespace::api)

facespace_library(trainer DEPS facespace::base facespace::model PRIVATE facespace::train)

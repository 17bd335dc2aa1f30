facespace_library(api DEPS facespace::errors)
facespace_proto(facespace_api recognition galleries admin insight events records service error_details)

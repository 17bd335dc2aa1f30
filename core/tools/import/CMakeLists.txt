find_package(ZLIB REQUIRED)

facespace_library(import DEPS facespace::train PRIVATE facespace::base opencv::core ZLIB::ZLIB)

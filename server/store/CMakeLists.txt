find_package(SQLite3 REQUIRED GLOBAL)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET GLOBAL libpq>=14)
pkg_check_modules(store_deflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
facespace_library(store DEPS facespace::archive
  PRIVATE SQLite3::SQLite3 PkgConfig::libpq PkgConfig::store_deflate)

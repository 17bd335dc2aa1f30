find_package(Poco REQUIRED COMPONENTS Foundation GLOBAL)
pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET
  libavcodec libavdevice libavfilter libavformat libavutil)
facespace_library(camera DEPS facespace::client_flags PkgConfig::ffmpeg
  PRIVATE Poco::Foundation)
facespace_program(facespace-camera camera_main.cc facespace::camera facespace::allocator CLI11::CLI11)
# CLI11 is slow to optimise, and nothing in the parser is hot.
target_compile_options(facespace-camera PRIVATE -Og)
add_dependencies(programs facespace-camera)

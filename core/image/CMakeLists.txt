# transform.cc is the only file that uses OpenCV, which loads BLAS. As a separate object it stays out
# of programs that only decode and encode, such as the `facespace` command.
facespace_library(image DEPS facespace::errors
  PRIVATE facespace::base opencv::core opencv::imgproc PkgConfig::codecs GIF::GIF
  ALONE transform.cc)
# The per-pixel loops rely on auto-vectorisation.
target_compile_options(facespace_image PRIVATE -O3)

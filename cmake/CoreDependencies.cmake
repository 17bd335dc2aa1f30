# What facespace::core links beyond the client's libraries. The installed package includes this too.

find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(GIF REQUIRED)
find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(nlohmann_json REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(lapack REQUIRED IMPORTED_TARGET openblas lapacke)
# libheif comes from bookworm-backports: 1.15 cannot read the files of iOS 18.
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET
  libjpeg spng libwebp libwebpdemux libheif>=1.19 libtiff-4 libexif netpbm)
find_library(DNNL_LIBRARY dnnl REQUIRED)
find_library(OPENMP_LIBRARY libgomp.so.1 REQUIRED) # The runtime that Debian's oneDNN links.
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
find_path(STB_INCLUDE_DIR stb/stb_easy_font.h REQUIRED)

# facespace_find_opencv(MODULE...) defines opencv::MODULE. Debian keeps OpenCV's CMake files in a
# package that installs every module, Qt and VTK, so the modules are found one by one.
function(facespace_find_opencv)
  find_path(OPENCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
  foreach(module ${ARGN})
    if(NOT TARGET opencv::${module})
      find_library(OPENCV_${module}_LIBRARY opencv_${module} REQUIRED)
      add_library(opencv::${module} SHARED IMPORTED GLOBAL)
      set_target_properties(opencv::${module} PROPERTIES
        IMPORTED_LOCATION ${OPENCV_${module}_LIBRARY}
        INTERFACE_INCLUDE_DIRECTORIES ${OPENCV_INCLUDE_DIR})
    endif()
  endforeach()
endfunction()
facespace_find_opencv(core imgproc)

facespace_library(subspace DEPS facespace::errors Eigen3::Eigen PkgConfig::lapack)
# OpenBLAS chooses its kernels at run time, which Eigen's own products cannot.
target_compile_definitions(facespace_subspace PUBLIC EIGEN_USE_BLAS)

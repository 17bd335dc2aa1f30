#!/bin/sh
# dlib_peer.sh PREFIX IMAGE...: runs dlib_peer.py with conda-forge's dlib and its network's weights,
# which it installs in PREFIX. Exits with 3 if micromamba is needed and missing.
set -eu
prefix=$1
shift
if [ ! -x "$prefix/bin/python" ]; then
  command -v micromamba >/dev/null || exit 3
  micromamba create -y -q -p "$prefix" -c conda-forge dlib face_recognition_models numpy \
    'libblas=*=*openblas' >&2
fi
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE # A current OpenBLAS finds its fastest kernel itself.
OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 exec "$prefix/bin/python" "$(dirname "$0")/dlib_peer.py" "$@"

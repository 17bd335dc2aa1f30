#!/bin/sh
# faiss_peer.sh PREFIX ARGUMENT...: runs faiss_peer.py with conda-forge's FAISS 1.10, which it
# installs in PREFIX, or without micromamba with Debian's python3-faiss.
set -eu
prefix=$1
shift
if [ ! -x "$prefix/bin/python" ] && command -v micromamba >/dev/null; then
  micromamba create -y -q -p "$prefix" -c conda-forge faiss-cpu=1.10 'libblas=*=*openblas' >&2 || true
fi
python=$prefix/bin/python
if [ -x "$python" ]; then
  unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE # A current OpenBLAS finds its fastest kernel itself.
else
  python=/usr/bin/python3
fi
OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 \
  exec "$python" "$(dirname "$0")/faiss_peer.py" "$@"

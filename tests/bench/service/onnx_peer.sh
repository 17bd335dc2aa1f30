#!/bin/sh
# onnx_peer.sh PREFIX MODEL_DIRECTORY IMAGE...: runs onnx_peer.py with the latest ONNX Runtime and
# OpenCV, which it installs in PREFIX. ONNX Runtime has no build for Python 3.15 yet.
set -eu
prefix=$1
if [ ! -e "$prefix/installed" ]; then
  python3.14 -m venv "$prefix"
  "$prefix/bin/pip" install -q numpy onnx onnxruntime opencv-python-headless >&2
  touch "$prefix/installed"
fi
OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 exec "$prefix/bin/python" "$(dirname "$0")/onnx_peer.py" "$@"

#!/usr/bin/env bash
# run.sh BIN test|bench [PYTEST_OPTION...] runs the tests or the benchmark against the programs in
# BIN. The virtual environment is kept beside BIN.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
bin=$(realpath "$1")
export PATH=$bin:$PATH PYTHONDONTWRITEBYTECODE=1

environment=$(dirname "$bin")/compreface-venv
if ! cmp -s "$here/requirements.txt" "$environment/requirements.txt"; then
  python3 -m venv --clear "$environment"
  "$environment/bin/pip" install --quiet --no-compile --requirement "$here/requirements.txt"
  cp "$here/requirements.txt" "$environment"
fi
if [[ $2 == bench ]]; then exec "$environment/bin/python" "$here/bench.py"; fi
exec "$environment/bin/python" -m pytest --quiet --capture=no -p no:cacheprovider "$here" "${@:3}"

#!/usr/bin/env bash
# Runs the benchmarks NAME..., or all of them. `./run bench` builds for it.
set -euo pipefail
cd "$(dirname "$0")/.."

echo "$(sed -n 's/^model name\s*: //p' /proc/cpuinfo | head -1), $(nproc) cores, $(uname -m);" \
  "$(build/bin/facespace-server --version)"
names=("$@")
if (($# == 0)); then
  for program in build/bench/*_bench; do names+=("$(basename "$program" _bench)"); done
fi
status=0
for name in "${names[@]}"; do
  printf '\n== %s\n' "$name"
  "build/bench/${name}_bench" || status=1
done
exit "$status"

#!/usr/bin/env bash
# tools.sh [DIRECTORY] installs the packages of package-lock.json, unless that has been done.
set -euo pipefail
cd "${1:-$(dirname "$0")}"
exec 9<package.json
flock 9 # Tests run concurrently.
[[ node_modules/.package-lock.json -nt package-lock.json ]] ||
  npm ci --engine-strict --ignore-scripts --no-audit --no-fund --loglevel=error >&2

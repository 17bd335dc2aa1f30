#!/usr/bin/env bash
# run.sh NAME BIN runs NAME.ts of this directory against the programs in BIN.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
"$here/tools.sh"
PATH=$(realpath "$2"):$PATH exec node "$here/$1.ts"

#!/usr/bin/env bash
# alerts_test.sh CACHE_DIRECTORY runs alerts_test.yml with promtool. Debian's prometheus package is
# unpacked into CACHE_DIRECTORY, because installing it would start a server.
set -euo pipefail
rules_test=$(realpath "$(dirname "$0")/alerts_test.yml")
PATH=$PATH:$1/usr/bin
if ! command -v promtool >/dev/null; then
  mkdir -p "$1"
  cd "$1"
  if ! apt-get -qq download prometheus; then
    echo "missing program: promtool"
    exit 0
  fi
  dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x ./usr/bin/promtool
  rm prometheus_*.deb
fi
promtool test rules "$rules_test"

#!/usr/bin/env bash
# check_rpath.sh PREFIX checks that the programs in PREFIX/bin load libstdc++ from
# PREFIX/lib/facespace, and no library from the working directory.
set -euo pipefail
prefix=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset LD_LIBRARY_PATH
# The loader would fail on these invalid libraries if it searched the working directory.
touch libc.so.6 libstdc++.so.6

for program in "$prefix"/bin/facespace{,-load,-model,-server}; do
  rpath=$(readelf --dynamic "$program" | grep -oP 'Library (rpath|runpath): \[\K.*(?=\])')
  [[ $rpath == "\$ORIGIN/../lib/facespace" ]] || { echo "$program has RPATH '$rpath'" && exit 1; }
  # Without its cache, the loader searches only Debian's directories, and not the compiler's.
  loader=$(readelf --program-headers "$program" | grep -oP 'interpreter: \K[^]]+')
  "$loader" --inhibit-cache --list "$program" | grep -F "$prefix/bin/../lib/facespace/libstdc++"
  "$loader" --inhibit-cache "$program" --version
done

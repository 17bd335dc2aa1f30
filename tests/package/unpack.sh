#!/usr/bin/env bash
# unpack.sh BUILD makes the Debian packages, and unpacks them in BUILD/packages/unpacked.
set -euo pipefail
check_rpath=$(realpath "$(dirname "$0")/check_rpath.sh")
cd "$1"
rm -rf packages
cpack -B packages
for package in packages/*.deb; do dpkg-deb --extract "$package" packages/unpacked; done
dpkg-deb --field packages/facespace_*.deb Depends | grep libgrpc++
dpkg-deb --field packages/facespace-camera_*.deb Depends | grep libavcodec
if dpkg-deb --field packages/facespace_*.deb Depends | grep libavcodec; then exit 1; fi
"$check_rpath" packages/unpacked/usr

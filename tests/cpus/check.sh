#!/usr/bin/env bash
# Under QEMU, runs the server on an x86-64 without AVX, and the kernels' tests on Arm64.
# `./run cpus` builds for it. It needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=scripts/await_server.sh
source scripts/await_server.sh
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT

test_without_avx() {
  build/bin/facespace-model render "$work/faces" --people 4 --images 3 --size 184x224
  unset "${!FACESPACE_@}"
  export XDG_STATE_HOME=$work/state
  qemu-x86_64 -cpu qemu64 build/bin/facespace-server --data "$work/store" --listen 127.0.0.1:0 \
    --http-listen 127.0.0.1:0 >"$work/out" &
  address=$(await_server $! "$work/out")
  build/bin/facespace --server "$address" enroll --from "$work/faces"
  build/bin/facespace --server "$address" --json identify "$work/faces/person-02/1.png" |
    jq -e '.faces[0].subject == "person-02"'
}

# Unpacks Debian's Arm64 libraries and conda-forge's GCC 16 runtime into a directory, without
# changing the system.
unpack_arm64_libraries() {
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root
    -o "Dir::State=$work/apt" -o "Dir::State::status=$work/apt/status" -o "Dir::Cache=$work/apt")
  mkdir -p "$work"/apt/{lists,archives}/partial "$1.partial"
  touch "$work/apt/status"
  "${apt[@]}" update
  awk '$1 == "client" || $1 == "core" { $1 = ""; print }' scripts/packages.txt |
    xargs "${apt[@]}" install --download-only --no-install-recommends libgmock-dev libc6-dev
  for package in "$work"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$1.partial"; done
  find "$1.partial" -lname '/*' -printf '%l\0%p\0' | while read -rd '' target && read -rd '' link; do
    ln -sfnr "$1.partial$target" "$link"
  done
  # An installation would make these links.
  for name in blas lapack; do
    ln -s "$name-netlib.pc" "$1.partial/usr/lib/aarch64-linux-gnu/pkgconfig/$name.pc"
  done
  micromamba create -y -q -p "$1.partial/gcc" -c conda-forge --platform linux-aarch64 --no-deps \
    lib{gcc,stdcxx}{,-devel_linux-aarch64}=16
  mv "$1.partial" "$1"
}

test_arm64() {
  local root=$PWD/build/arm64-root
  local libraries=$root/usr/lib/aarch64-linux-gnu
  [[ -d $root ]] || unpack_arm64_libraries "$root"
  local gcc=("$root"/gcc/lib/gcc/*/16.*)
  local target="--target=aarch64-linux-gnu --gcc-install-dir=${gcc[0]}"
  local headers=${gcc[0]}/include/c++
  CC="clang-22 $target" \
    CXX="clang++-22 $target -isystem $headers -isystem $headers/aarch64-conda-linux-gnu" \
    PKG_CONFIG_SYSROOT_DIR=$root \
    PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$libraries/openblas-pthread/pkgconfig:$root/usr/share/pkgconfig \
    cmake -S tests/cpus -B build/arm64 -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$root" \
    -DProtobuf_PROTOC_EXECUTABLE="$(command -v protoc)" -DPKG_CONFIG_EXECUTABLE="$(command -v pkg-config)" \
    -DCMAKE_EXE_LINKER_FLAGS="-L$root/gcc/lib -Wl,--as-needed,--allow-shlib-undefined"
  cmake --build build/arm64 --parallel 2
  qemu-aarch64 -L "$root" -E "LD_LIBRARY_PATH=$root/gcc/lib:$libraries/openblas-pthread" \
    build/arm64/kernels_test --gtest_brief=1
}

test_without_avx
test_arm64

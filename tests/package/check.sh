#!/usr/bin/env bash
# check.sh PART ROOT runs the examples against a server from the packages unpacked in ROOT.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=scripts/await_server.sh
source "$source/scripts/await_server.sh"
prefix=$2/usr
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
cd "$work"
cp -r "$source/client/examples" .
unset "${!FACESPACE_@}"
export PATH=$prefix/bin:$PATH XDG_STATE_HOME=$work/state

facespace-model render faces --people 2 --images 2 --size 184x224 >/dev/null
facespace-server --data store --listen 127.0.0.1:0 --http-listen 127.0.0.1:0 >server.out 2>server.log &
grpc=$(await_server $! server.out) || { cat server.log && exit 1; }
FACESPACE_API_KEY=$(<store/admin.key)
export FACESPACE_API_KEY
photo=faces/person-01/1.png

# expect_output TEXT COMMAND...
expect_output() {
  local actual
  actual=$("${@:2}")
  [[ $actual == "$1" ]] || { echo "${*:2} printed '$actual', not '$1'" && exit 1; }
}

# expect_match COMMAND... ADDRESS
expect_match() {
  local name='@Zoë "Z"; O'\''Neil'
  expect_output "VERDICT_MATCH $name" "$@" "$name" $photo $photo
  facespace --server "$grpc" delete "$name"
}

build_examples() {
  cmake -S examples -B build -G Ninja --log-level=WARNING "$@"
  cmake --build build
}

# get_completions WORD... prints what Bash offers for the last of them.
get_completions() {
  # shellcheck source=scripts/completion.bash
  source "$prefix/share/bash-completion/completions/$1"
  local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  _facespace_complete "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
}

case $1 in
  examples)
    protoc -I "$prefix/share/facespace/proto" --python_out=examples --grpc_out=examples \
      --plugin=protoc-gen-grpc=/usr/bin/grpc_python_plugin "$prefix"/share/facespace/proto/facespace/v1/*.proto
    expect_match /usr/bin/python3 examples/identify.py "$grpc"
    expect_match examples/curl.sh "$(grep -om1 'http://[^ ]*' server.out)"

    # Debian has no grpcurl.
    if ! command -v grpcurl && command -v micromamba; then
      micromamba create -y -q -p "$work/conda" -c conda-forge grpcurl
      PATH=$PATH:$work/conda/bin
    fi
    if command -v grpcurl; then
      expect_match examples/grpcurl.sh "$grpc"
      grpcurl -plaintext -import-path /usr/share/grpc-proto -proto grpc/health/v1/health.proto \
        "$grpc" grpc.health.v1.Health/Check | grep '"SERVING"'
    else
      echo "missing program: grpcurl"
    fi

    for program in "$prefix"/bin/*; do "$program" --version | grep -E '[0-9]+\.[0-9]+\.[0-9]+'; done
    expect_output identify get_completions facespace ide
    expect_output activate get_completions facespace --json model act
    expect_output central get_completions facespace enroll --face c
    expect_output --top-k get_completions facespace identify --top
    expect_output fisherfaces get_completions facespace-model train --method fish
    expect_output --http-listen get_completions facespace-server --http-l
    expect_output --password-file get_completions facespace-camera --pass
    ;;
  find_package)
    build_examples -DCMAKE_PREFIX_PATH="$prefix"
    expect_match build/identify "$grpc"
    expect_output "one person" build/compare $photo $photo
    facespace-model render things --non-faces --images 1 >/dev/null
    { build/compare $photo things/1.png 2>&1 || true; } | grep -i 'no face'

    cmake -S examples/in_process -B in_process -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix"
    cmake --build in_process
    facespace-model render training --people 12 --images 4 --first-person 10 >/dev/null
    example=(in_process/train_and_identify training Ada "$photo")
    expect_output $'trained on 48 images\nAda' "${example[@]}" faces/person-01/2.png
    expect_output $'trained on 48 images\nunknown' "${example[@]}" faces/person-02/2.png
    ;;
  headers)
    core_header_count=$(find "$prefix/include/facespace/core" -type f | wc -l)
    echo "$core_header_count core headers are installed"
    ((core_header_count <= 25))
    # Compiles each header, except for protoc's, as the only include of a source file.
    mkdir headers
    find "$prefix/include/facespace" -type f ! -name '*.pb.h' -printf '%P\n' | while read -r header; do
      echo "#include \"$header\"" >"headers/${header//\//_}.cc"
    done
    cp "$source/tests/package/headers_project.cmake" headers/CMakeLists.txt
    cmake -S headers -B build -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix"
    cmake --build build --parallel 2
    ;;
  fetch_content)
    # The clone has the working tree's files, and none that the client should not need.
    git init -q -b main origin
    cp -r "$source"/{CMakeLists.txt,cmake,proto,client} origin
    rm origin/cmake/CoreDependencies.cmake
    git -C origin add .
    git -C origin -c user.name=test -c user.email=test@localhost commit -qm test
    build_examples -DFACESPACE_GIT="file://$work/origin"
    expect_match build/identify "$grpc"
    ;;
esac

#!/usr/bin/env bash
# run_page.sh PAGE BIN runs the `sh` blocks of PAGE in an empty directory, with BIN's programs.
set -euo pipefail
commands=$(awk '/^```/ { inside = $0 == "```sh"; next } inside' "$1")
[[ -n $commands ]] || { echo "$1 has no commands" && exit 1; }
data=${FACESPACE_TEST_DATA:-/nonexistent}
if [[ $commands == *" data/"* && ! -d $data ]]; then
  echo "missing data set: $(grep -oP ' data/\K[a-z]+' <<<"$commands" | head -1)"
  exit 0
fi

work=$(mktemp -d)
cd "$work"
ln -s "$data" data
touch server.out
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
unset "${!FACESPACE_@}"
export PATH=$2:$PATH XDG_DATA_HOME=$work/share XDG_STATE_HOME=$work/state

# Servers listen on ephemeral ports, and commands use the most recently started server.
export FACESPACE_LISTEN=127.0.0.1:0 FACESPACE_HTTP_LISTEN=127.0.0.1:0
facespace-server() { exec "$(type -P facespace-server)" "$@" >"$work/server.out"; }
get_address() { awk '$1 == "gRPC" { print $2 }' "$work/server.out"; }
facespace() { command facespace --server "$(get_address)" "$@"; }
facespace-load() { command facespace-load --server "$(get_address)" "$@"; }
facespace-camera() { command facespace-camera --server "$(get_address)" "$@"; }
curl() {
  command curl "${@/#http:\/\/127.0.0.1:8080/$(awk '$1 == "console" { print $2 }' "$work/server.out")}"
}
# shellcheck disable=SC2001
eval "$(sed 's/^facespace-server restore/command &/' <<<"$commands")"

# shellcheck shell=bash
# Sourced by the scripts that start a server of their own.

# await_server PID OUTPUT prints the gRPC address once the server has written it to the file OUTPUT.
# It fails if the server ends first.
await_server() {
  until awk '$1 == "gRPC" { print $2 }' "$2" 2>/dev/null | grep .; do
    kill -0 "$1" 2>/dev/null || return
    sleep 0.05
  done
}

#!/usr/bin/env bash
# check.sh BIN checks the server's --config, its warning about unknown variables, and the client's
# address in the log line of a failed key.
set -euo pipefail
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
unset "${!FACESPACE_@}"
export PATH=$1:$PATH XDG_DATA_HOME=$work/share XDG_STATE_HOME=$work/state
export FACESPACE_LISTEN=127.0.0.1:0 FACESPACE_HTTP_LISTEN=127.0.0.1:0
cd "$work"

# expect_equal ACTUAL EXPECTED
expect_equal() { [[ $1 == "$2" ]] || { echo "expected \"$2\", got \"$1\"" && exit 1; }; }

# expect_refusal PATTERN ARGUMENT...
expect_refusal() {
  if timeout 30 facespace-server "${@:2}" 2>error || ! grep -qE -- "$1" error; then
    echo "facespace-server ${*:2} did not fail with $1:" && cat error && exit 1
  fi
}

echo 'thread = 2' >unknown.toml
echo 'threads = 0' >range.toml
expect_refusal 'unknown key .*thread' --config unknown.toml
expect_refusal 'threads' --config range.toml
expect_refusal 'absent.toml' --config absent.toml
FACESPACE_CONFIG=absent.toml expect_refusal 'absent.toml'

cat >server.toml <<'TOML'
# A flag overrides the file, and the file a variable.
data = "my store"
threads = 3
log-format = "text"
TOML
touch out
FACESPACE_CONFIG=server.toml FACESPACE_THREADS=2 FACESPACE_TREADS=secret FACESPACE_GALLERY=staff \
  facespace-server --log-format json >out 2>log &
until grep -q 'admin key' out; do kill -0 $! && sleep 0.05 || exit 1; done
get_printed() { awk -v name="$1" '$1 == name { print $2 }' out; }
FACESPACE_API_KEY=secret facespace --server "$(get_printed gRPC)" status 2>/dev/null && exit 1
curl -sS -X POST --oauth2-bearer secret "$(get_printed console)/v1/GetStatus" >/dev/null
curl -sS -X POST --oauth2-bearer "$(cat 'my store/admin.key')" "$(get_printed console)/v1/Identify" \
  >/dev/null
kill $! && wait $!

query_log() { jq -r "$1" log | xargs; }
expect_equal "$(query_log '.threads // empty')" 3
expect_equal "$(query_log '.variable // empty')" FACESPACE_TREADS
expect_equal "$(query_log 'select(.client) | .result, .client')" \
  "KEY_INVALID 127.0.0.1 KEY_INVALID 127.0.0.1"
expect_equal "$(grep -c secret log)" 0

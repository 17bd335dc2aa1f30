#!/usr/bin/env bash
# gateway_upload_test.sh BIN uploads a 4 MB image through the gateway over a link with an 80 ms
# round trip, by gRPC and by HTTP/2. With nginx's default window of 64 KB, each takes over 5 s.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=scripts/await_server.sh
source "$source/scripts/await_server.sh"
max_ms=3000
PATH=$(realpath "$1"):$PATH
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
cd "$work"
unset "${!FACESPACE_@}"
export XDG_STATE_HOME=$work/state

facespace-server --data store --listen 127.0.0.1:0 --http-listen 127.0.0.1:0 >server.out 2>server.log &
grpc_address=$(await_server $! server.out) || { cat server.log && exit 1; }
http_address=$(grep -oPm1 'http://\K[0-9.:]+' server.out)
FACESPACE_API_KEY=$(<store/admin.key)
export FACESPACE_API_KEY

"$source/deploy/make-secrets.sh" localhost secrets >/dev/null 2>&1
gateway_port=$(/usr/bin/python3 -c \
  'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
sed -E "s#/tmp/#$work/#; s#/run/secrets#$work/secrets#; s#/dev/stdout#$work/access.log#
  s#replica-.:50051#$grpc_address#; s#replica-.:8080#$http_address#
  s#listen 8443#listen 127.0.0.1:$gateway_port#" "$source/deploy/gateway/nginx.conf" >nginx.conf
/usr/sbin/nginx -c "$work/nginx.conf" -g 'daemon off;' &
until [[ -e nginx.pid ]]; do
  kill -0 $!
  sleep 0.05
done
mkfifo proxy.port
/usr/bin/python3 "$source/tests/deploy/delay_proxy.py" "$gateway_port" 80 >proxy.port &
read -r proxy_port <proxy.port

{ echo "P5 2000 2000 255" && head -c 4000000 /dev/zero; } >image.pgm

# expect_fast_upload NAME COMMAND...
expect_fast_upload() {
  local start_us=${EPOCHREALTIME/[.,]/} elapsed_ms
  "${@:2}" >/dev/null
  elapsed_ms=$(((${EPOCHREALTIME/[.,]/} - start_us) / 1000))
  echo "$1: $elapsed_ms ms, limit $max_ms ms"
  ((elapsed_ms < max_ms))
}
expect_fast_upload gRPC \
  facespace --server "127.0.0.1:$proxy_port" --tls-ca secrets/tls.crt --json detect image.pgm
expect_fast_upload HTTP/2 \
  curl -sS --fail --http2 --noproxy '*' --cacert secrets/tls.crt --oauth2-bearer "$FACESPACE_API_KEY" \
  -F image=@image.pgm "https://127.0.0.1:$proxy_port/v1/Detect"

#!/bin/sh
# The image's health check. With TLS it has no client certificate, so it only checks that the port
# is open. The server opens it after loading the galleries.
port=${FACESPACE_HTTP_LISTEN##*:}
if [ -n "${FACESPACE_TLS_CERT-}" ] || [ "$port" = off ]; then
  exec nc 127.0.0.1 "${FACESPACE_LISTEN##*:}" -e test 1
fi
exec wget -q -Y off -O /dev/null "http://127.0.0.1:$port/readyz"

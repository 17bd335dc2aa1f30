#!/usr/bin/env bash
# make-secrets.sh [HOSTNAME [DIRECTORY]] makes the secrets that are missing, and shows the admin key.
# The certificate is for HOSTNAME and localhost. DIRECTORY is deploy/secrets unless given.
set -euo pipefail
host=${1:-localhost}
directory=${2:-$(dirname "$0")/secrets}
if [[ $host =~ ^[0-9.]+$ ]]; then
  name=IP:$host
elif [[ $host =~ ^[A-Za-z0-9][A-Za-z0-9.-]*$ ]]; then
  name=DNS:$host
else
  echo "Usage: $0 [HOSTNAME [DIRECTORY]]" >&2
  exit 2
fi

# The directory is private. Its files are readable, since each container has its own user.
mkdir -p "$directory"
chmod 700 "$directory"
cd "$directory"

# write_random_secret FILE [PREFIX]
write_random_secret() {
  [[ ! -s $1 ]] || return 0
  local bytes
  bytes=$(openssl rand -hex 32)
  printf '%s%s' "${2-}" "$bytes" >"$1"
}
write_random_secret admin.key fsk_
write_random_secret postgres.password
write_random_secret grafana.password
[[ -s database.url ]] ||
  echo "postgresql://facespace:$(<postgres.password)@postgres/facespace" >database.url
[[ -s tls.crt ]] ||
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 825 -subj /CN=facespace \
    -addext "subjectAltName=$name,DNS:localhost,IP:127.0.0.1" -keyout tls.key -out tls.crt 2>/dev/null
chmod 644 admin.key postgres.password grafana.password database.url tls.crt tls.key

echo "The secrets are in $PWD. The admin key is" >&2
cat admin.key
echo

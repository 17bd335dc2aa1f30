#!/usr/bin/env bash
# grpcurl.sh HOST:PORT NAME PHOTO PROBE enrols PHOTO as NAME, and prints who is in PROBE.
set -euo pipefail
server=$1

# call METHOD IMAGE FIELDS. grpcurl learns the messages by reflection, and itself fills in the key,
# which keeps it off the command line.
call() {
  # shellcheck disable=SC2016
  base64 -w0 "$2" | jq -R --argjson fields "$3" '$fields + {input: {image: .}}' |
    grpcurl -plaintext -expand-headers -H 'authorization: Bearer ${FACESPACE_API_KEY}' -d @ \
      "$server" "facespace.v1.FaceSpace/$1"
}

call Enroll "$3" "$(jq -n --arg name "$2" '{subject: $name}')" >/dev/null
call Identify "$4" '{}' | jq -r '.faces[]? | "\(.verdict) \(.subject // "")"'

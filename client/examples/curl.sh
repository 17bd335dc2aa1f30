#!/usr/bin/env bash
# curl.sh URL NAME PHOTO PROBE enrols PHOTO as NAME, and prints who is in PROBE.
set -euo pipefail
url=${1%/}

# call METHOD CURL_ARGUMENT... The key goes in as a file, which keeps it off the command line.
call() {
  curl -sS --fail-with-body -H @<(echo "authorization: Bearer $FACESPACE_API_KEY") "${@:2}" "$url/v1/$1"
}

call Enroll --form-string "subject=$2" -F image=@- <"$3" >/dev/null
call Identify -F image=@- <"$4" | jq -r '.faces[]? | "\(.verdict) \(.subject // "")"'

#!/usr/bin/env bash
# Trains, serves, enrols and recognises, on DATA or on rendered faces. `./run demo` builds for it.
set -euo pipefail
bin=$(cd "$(dirname "$0")/../build/bin" && pwd)
# shellcheck source=scripts/await_server.sh
source "$(dirname "$0")/await_server.sh"
work=$(mktemp -d)
server=

clean_up() {
  if [[ -n $server ]] && kill "$server" 2>/dev/null; then wait "$server" || true; fi
  rm -rf "$work"
}
trap clean_up EXIT

# Isolates the demo's server from the user's settings.
unset "${!FACESPACE_@}"
export XDG_STATE_HOME=$work/state

print_step() { printf '\n== %s\n' "$1"; }

print_step "Data"
data=${1:-$work/rendered}
if (($# == 0)); then
  echo "No directory was given, so these are synthetic faces from the project's own renderer."
  "$bin/facespace-model" render "$data"
fi
"$bin/facespace-model" split "$data" --out "$work"
"$bin/facespace-model" render "$work/patterns" --non-faces --images 4 >/dev/null
for pattern in "$work"/patterns/*; do echo "$pattern;pattern"; done >"$work/patterns.txt"

print_step "Train"
model=(--model "$work/demo.model")
if ! "$bin/facespace-model" train "$work/enroll.txt" --out "$work/demo.model" 2>"$work/train.log"; then
  if ! grep -q -e '--input photo' "$work/train.log"; then
    cat "$work/train.log" >&2
    exit 1
  fi
  echo "These are ordinary photos, which the default model takes without training."
  model=()
fi

print_step "Serve"
"$bin/facespace-server" "${model[@]}" --data "$work/store" --listen 127.0.0.1:0 --http-listen off \
  >"$work/server.out" 2>"$work/server.log" &
server=$!
if ! address=$(await_server "$server" "$work/server.out"); then
  cat "$work/server.log" >&2
  exit 1
fi
echo "facespace-server answers gRPC at $address, with a temporary store."
sed -n 's/^  model  */Its model is /p' "$work/server.out"
facespace() { "$bin/facespace" --server "$address" "$@"; }

print_step "Enrol"
facespace enroll --face central --from "$work/enroll.txt" >/dev/null || true
echo "The gallery has $(facespace subjects | wc -l) people."

# recognise TITLE LIST prints the first few verdicts and counts them all.
recognise() {
  [[ -s $2 ]] || return 0
  print_step "$1"
  { facespace --json identify --face central --from "$2" || true; } | jq -rs '
    map({file: (.image | split("/")[-2:] | join("/")), truth: .label, face: .faces[0], error}
        | .kind = if .error then "unreadable"
                  elif .face.verdict == "VERDICT_UNKNOWN" then "unknown"
                  elif .face.verdict != "VERDICT_MATCH" then "not a face"
                  elif .face.subject == .truth then "recognised"
                  else "misnamed" end)
    | (unique_by(.truth)[:6] + .[:4] | unique_by(.file)[:8][]
       | "  \(.file): \(.kind)\(if .face.subject then " as " + .face.subject else "" end)"),
      "Of \(length) images: \(group_by(.kind) | sort_by(-length)
                              | map("\(length) \(.[0].kind)") | join(", "))."'
}
recognise "New pictures of enrolled people" "$work/members.txt"
recognise "People who were never enrolled" "$work/strangers.txt"
recognise "Pictures without a face" "$work/patterns.txt"

print_step "Go on with your own photos"
bin=$(realpath --relative-base=. "$bin")
cat <<END
  $bin/facespace-server &    # the default model needs no training
  $bin/facespace enroll "Your name" photo-of-you.jpg
  $bin/facespace identify another-photo.jpg
Or open the console, at the address that the server prints.
END

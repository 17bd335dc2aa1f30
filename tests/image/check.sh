#!/usr/bin/env bash
# check.sh IMAGE [RUN_FLAG...] checks the image's size, runs it confined and without a network, and
# sees that a new container still knows the faces. ENGINE is the command, `docker` unless set.
set -euo pipefail
read -ra engine <<<"${ENGINE:-docker}"
name=facespace-check-$$
run=("${engine[@]}" run --detach --name "$name" --network none --read-only --cap-drop ALL
  --volume "$name:/data" "${@:2}" "$1" --allow-plaintext)
trap '"${engine[@]}" rm --force "$name" >/dev/null; "${engine[@]}" volume rm "$name" >/dev/null' EXIT

inside() { "${engine[@]}" exec "$name" "$@"; }

start() {
  "${run[@]}" >/dev/null
  for _ in {1..60}; do
    inside facespace-health 2>/dev/null && return
    sleep 1
  done
  "${engine[@]}" logs "$name"
  return 1
}

identify() {
  inside facespace --json identify /data/people/person-02/3.png | jq -er '.faces[0].subject'
}

start
bytes=$("${engine[@]}" export "$name" | wc -c)
echo "$((bytes / 1000000)) MB unpacked"
((bytes < 250000000))
inside sh -c 'test ! -w / && test ! -w /usr/bin && test -w /data'
inside cat /proc/1/status | grep -P '^Uid:\t65532\t'
inside facespace-model render /data/people --people 3 --images 3
for person in person-0{1,2,3}; do
  inside facespace enroll "$person" "/data/people/$person/"{1,2}.png
done
[[ $(identify) == person-02 ]]

"${engine[@]}" stop "$name" >/dev/null
[[ $("${engine[@]}" inspect --format '{{.State.ExitCode}}' "$name") == 0 ]]
"${engine[@]}" rm "$name" >/dev/null
start
[[ $(identify) == person-02 ]]
echo "The image works."

#!/usr/bin/env bash
# make.sh DIRECTORY writes a sample of each stored format, from rendered faces, with this build's
# programs. A release that changes a format adds a directory here, and never changes an earlier one.
# It needs ffmpeg.
set -euo pipefail
PATH=$(realpath "$(dirname "$0")/../../../build/bin"):$PATH
mkdir "$1"
out=$(realpath "$1")
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
cd "$work"
export XDG_STATE_HOME=$work

facespace-model render training --first-person 100 --people 12 --images 4 --size 23x28
facespace-model train training --components 11 --out "$out/model"
facespace-model render people --people 4 --images 3 --size 23x28
mv people/person-02/3.png "$out/probe.png"

facespace-server --model "$out/model" --data data --listen 127.0.0.1:0 --http-listen off >server.out &
until grep -q gRPC server.out; do sleep 0.1; done
FACESPACE_SERVER=$(awk '$1 == "gRPC" { print $2 }' server.out)
export FACESPACE_SERVER
facespace gallery create staff --keep-events 7d --keep-learned 36500d --no-event-crops
ffmpeg -v error -i people/person-01/1.png -vf format=rgb24,colorchannelmixer=gg=0.8:bb=0.6 colour.png
facespace --gallery staff enroll --source "photos/été.png" Ada colour.png people/person-01/[23].png
facespace --gallery staff enroll --source "" --metadata site=north "Zoë" people/person-02/*
facespace --gallery staff enroll --source "" --expire 2999-01-01T00:00:00Z Grace people/person-03/*
facespace --gallery staff subject --create Faceless
facespace --gallery staff identify --learn --max-distance 0 --source door people/person-04/1.png
facespace key create door --role recognise --gallery staff >/dev/null
facespace backup "$out/backup"
facespace --gallery staff export "$out/export"
kill %1
wait
cp data/facespace.db "$out/"

# shellcheck disable=SC2016
pg_virtualenv -t sh -c 'facespace-server restore "$0/backup" --database postgresql:// &&
  pg_dump --no-owner | grep -v "^\\\\.*restrict " >"$0/postgres.sql"' "$out"
chmod 644 "$out"/*

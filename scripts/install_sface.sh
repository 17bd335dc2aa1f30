#!/usr/bin/env bash
# Installs the sface model unless it is installed, from FACESPACE_TEST_DATA if that has the published
# file. A failure prints one line and is no error, since the stock model works without it.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
program=$root/build/bin/facespace-model
directory=${FACESPACE_TEST_DATA:-$root/../shared/data}/models

if "$program" inspect sface &>/dev/null; then exit 0; fi
source=()
if compgen -G "$directory/face_recognition_sface_*.onnx" >/dev/null; then source=(--from "$directory"); fi
log=$(mktemp)
trap 'rm -f "$log"' EXIT
echo "Installing the sface model (39 MB)." >&2
if "$program" pull sface "${source[@]}" >/dev/null 2>"$log"; then exit 0; fi
cause=$(tail -1 "$log")
echo "Going on with the stock model (${cause#facespace-model: }). Later, run: facespace-model pull sface" >&2

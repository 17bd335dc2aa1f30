#!/usr/bin/env bash
# Checks the demo's exit status and its verdict counts.
set -euo pipefail
output=$("$(dirname "$0")/../../scripts/demo.sh") || { echo "$output" && exit 1; }
echo "$output"
expected='images: [0-9]+ recognised.*images: [0-9]+ unknown.*images: 4 not a face.*Go on'
[[ $output =~ $expected ]] || { echo "The output does not match: $expected" && exit 1; }

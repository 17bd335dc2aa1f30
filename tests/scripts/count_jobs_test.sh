#!/usr/bin/env bash
# Tests scripts/count_jobs.sh on a fake machine with 16 cores.
set -euo pipefail
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
mkdir -p "$root"/{bin,proc,sys/fs/cgroup/memory}
printf '#!/bin/sh\necho 16\n' >"$root/bin/nproc"
chmod +x "$root/bin/nproc"

# expect_job_count EXPECTED AVAILABLE_GIB [CGROUP_FILE LIMIT]
expect_job_count() {
  echo "MemAvailable: $(($2 << 20)) kB" >"$root/proc/meminfo"
  find "$root/sys" -type f -delete
  if (($# > 2)); then echo "$4" >"$root/sys/fs/cgroup/$3"; fi
  local actual
  actual=$(PATH=$root/bin:$PATH "$(dirname "$0")/../../scripts/count_jobs.sh" "$root")
  [[ $actual == "$1" ]] || { echo "expected $1 jobs for ${*:2}, got $actual" && exit 1; }
}

expect_job_count 16 64
expect_job_count 5 8
expect_job_count 1 1
expect_job_count 16 64 memory.max max
expect_job_count 2 64 memory.max $((4 << 30))
expect_job_count 2 64 memory/memory.limit_in_bytes $((4 << 30))
expect_job_count 5 8 memory/memory.limit_in_bytes 9223372036854771712

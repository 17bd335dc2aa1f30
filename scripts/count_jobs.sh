#!/usr/bin/env bash
# Prints how many compilers can run at once: one per core, limited by available memory and by the
# cgroup's memory limit. ROOT, which tests pass, replaces / as the location of /proc and /sys.
# Usage: count_jobs.sh [ROOT]
set -euo pipefail
root=${1:-}
kib_per_job=1500000

available_kib=$(awk '/^MemAvailable/ { print $2 }' "$root/proc/meminfo")
for file in "$root"/sys/fs/cgroup/{memory.max,memory/memory.limit_in_bytes}; do
  if [[ -r $file && $(<"$file") =~ ^[0-9]+$ ]]; then
    limit_kib=$((BASH_REMATCH[0] / 1024))
    available_kib=$((limit_kib < available_kib ? limit_kib : available_kib))
  fi
done
job_count=$((available_kib / kib_per_job))
core_count=$(nproc)
echo $((job_count < 1 ? 1 : job_count < core_count ? job_count : core_count))

#!/usr/bin/env bash
# Checks the format and style of all code. `./run lint` prepares the build directory for it.
set -euo pipefail
cd "$(dirname "$0")/.."

list_files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

echo "clang-format"
list_files '*.cc' '*.h' | xargs -0 clang-format-22 --dry-run --Werror

echo "shellcheck"
list_files '*.sh' '*.bash' run .ci/run | xargs -0 shellcheck

echo "flake8 and mypy"
package_directories=(client/python tests/python tests/bench/python) # For Python 3.15, not Debian's.
list_files '*.py' "${package_directories[@]/#/:!}" | xargs -0 /usr/bin/flake8 --max-line-length 100
list_files '*.py' ':!tests' ':!client/python' |
  xargs -0 /usr/bin/mypy --strict --ignore-missing-imports --cache-dir build/mypy

echo "ruff and mypy"
mapfile -d '' package_files < <(list_files "${package_directories[@]/%//*.py}")
for command in "format --check" check; do
  # shellcheck disable=SC2086
  tests/python/run.sh -m ruff $command --no-cache --config client/python/pyproject.toml "${package_files[@]}"
done
tests/python/run.sh -m mypy --config-file client/python/pyproject.toml --cache-dir build/python/mypy \
  "${package_files[@]}"

echo "biome and tsc"
tests/console/tools.sh
npm_bin=tests/console/node_modules/.bin
list_files '*.ts' 'server/console/*.css' |
  xargs -0 $npm_bin/biome ci --error-on-warnings --indent-style=space --line-width=100
tests/console/tools.sh tests/compreface
for project in server/console tests/{console,compreface}; do $npm_bin/tsc --project "$project"; done

# GCC gives the three warnings below in the build. Clang would give them for GCC's own pragmas,
# options and library.
echo "clang-tidy"
gcc_directory=$(dirname "$(g++ -print-libgcc-file-name)") # Clang itself looks only under /usr.
sed -n 's/^  "file": "\(.*\)",\?$/\1/p' build/compile_commands.json |
  grep -v -e '\.pb\.cc$' -e '/embedded_[^/]*\.cc$' | sort -u |
  xargs -d '\n' -n 1 -P "$(scripts/count_jobs.sh)" clang-tidy-22 -p build --quiet --config-file=.clang-tidy \
    --extra-arg=-fno-caret-diagnostics --extra-arg=--gcc-install-dir="$gcc_directory" \
    --extra-arg=-Wno-{deprecated-declarations,unknown-pragmas,unknown-warning-option}

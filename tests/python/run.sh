#!/usr/bin/env bash
# run.sh ARGUMENT... runs Python in build/python, which has client/python and its development tools.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
environment=$root/build/python
package=$root/client/python
mkdir -p "$environment"
(
  flock 9 # Tests run concurrently.
  inputs=$(cat "$package"/{pyproject.toml,*.py} "$root"/proto/facespace/v1/*.proto | sha256sum)
  if [[ ! -d $package/src/facespace/v1 ]] || ! grep -qsxF "$inputs" "$environment/inputs.sha256"; then
    cd "$package" # For .python-version.
    "python$(<.python-version)" -m venv "$environment"
    "$environment/bin/pip" install --quiet --disable-pip-version-check --no-compile --group dev --editable . >&2
    echo "$inputs" >"$environment/inputs.sha256"
  fi
) 9<"$package/pyproject.toml"
exec "$environment/bin/python" "$@"

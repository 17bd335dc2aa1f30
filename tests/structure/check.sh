#!/usr/bin/env bash
# Checks that include dependencies are acyclic and layered, that no two directories define the same
# type, and that the public headers include no internal one.
set -euo pipefail
cd "$(dirname "$0")/../.."
status=0

list_sources() { find "$@" -name node_modules -prune -o \( -name '*.h' -o -name '*.cc' \) -print; }

# forbid PATTERN REASON FILE...
forbid() {
  if grep -nE "^#include [<\"]($1)" "${@:3}"; then
    echo "^ $2"
    status=1
  fi
}

mapfile -t all < <(list_sources proto core server client)
forbid 'tests/' "The product does not use the tests." "${all[@]}"
forbid 'core/|server/|client/' "proto/ depends on no other directory." proto/*.{h,cc} proto/api/*.{h,cc}
forbid 'core/|server/' "The client library does not depend on core/ or server/." client/*.{h,cc}
mapfile -t files < <(list_sources core)
forbid 'server/|client/|grpc|sqlite|libpq|spdlog' "core/ has no gRPC, SQL or logging." "${files[@]}"
forbid 'core/image|opencv' "core/subspace does not depend on images." core/subspace/*.{h,cc}
mapfile -t files < <(list_sources server)
forbid 'client/' "The server does not use the client." "${files[@]}"
mapfile -t files < <(list_sources core server | grep -vE '^core/(train|tools)/')
forbid 'core/(train|tools)/' "Serving code includes nothing from training or tools." \
  "${files[@]}" client/*.{h,cc}
mapfile -t files < <(list_sources core/train)
forbid 'core/tools/' "Training includes nothing from tools." "${files[@]}"
mapfile -t files < <(list_sources client)
forbid 'server/' "Clients depend only on the server's API." "${files[@]}"

if ! grep -oE '^#include "(proto|core|server|client)/[^"]+' "${all[@]}" |
  sed -E 's#^(.*)/[^/]+:\#include "(.*)/[^/]+$#\1 \2#' | sort -u | tsort >/dev/null; then
  echo "^ These directories include each other."
  status=1
fi

# The directories share a namespace, and the linker would not report a clash.
mapfile -t files < <(printf '%s\n' "${all[@]}" | grep '\.h$')
if grep -ohE '^(class|struct|enum class) [A-Z]\w+ (final )?[{:]' "${files[@]}" |
  grep -oE '\b[A-Z]\w+' | sort | uniq -d | grep .; then
  echo "^ Each of these types is defined in two headers."
  status=1
fi

mapfile -t public < <(grep -v '^#' cmake/public_headers.txt)
ls "${public[@]}" >/dev/null
mapfile -t examples < <(list_sources client/examples)
if grep -ohP '^#include "\K(proto|core|server|client)/[^"]+' "${public[@]}" "${examples[@]}" |
  sort -u | grep -vxFf cmake/public_headers.txt; then
  echo "^ A public header or an example includes these, but cmake/public_headers.txt lacks them."
  status=1
fi
if (($(grep -c '^core/' cmake/public_headers.txt) > 25)); then
  echo "cmake/public_headers.txt has more than 25 headers of core/."
  status=1
fi
exit "$status"

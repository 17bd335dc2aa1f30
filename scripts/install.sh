#!/usr/bin/env bash
# Installs the missing packages of packages.txt for each PURPOSE, as root or through sudo.
set -euo pipefail

mapfile -t required < <(
  for purpose in client core "$@"; do
    awk -v purpose="$purpose" '$1 == purpose { for (i = 2; i <= NF; ++i) print $i }' \
      "$(dirname "$0")/packages.txt"
  done
)
if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so nothing is installed. scripts/packages.txt lists what is needed." >&2
  exit 0
fi

installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | grep '^installed ' | tr ' ,' '\n')
missing=()
for package in "${required[@]}"; do
  grep -qxF -- "$package" <<<"$installed" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

# Debian 12's libheif cannot read the files of iOS 18, so it comes from bookworm-backports. Only that
# version has plugin packages, so a missing plugin also means an outdated libheif-dev.
needs_backports=
if [[ ${missing[*]} == *libheif* ]] && grep -qsx VERSION_CODENAME=bookworm "${DPKG_ROOT:-}/etc/os-release"; then
  needs_backports=yes
  missing+=(libheif-dev)
fi

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root, run: $0 $*" >&2
    echo "It installs ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi

# Debian starts and enables a server when it is installed, but the tests start private instances.
# Services that this run installs are therefore kept from starting, and then disabled. Services that
# were installed before, and an existing start policy, are left unchanged.
new_services=()
for service in nginx postgresql mosquitto; do
  if [[ " ${missing[*]} " == *" $service "* ]] && ! grep -qxF "$service-common" <<<"$installed"; then
    new_services+=("$service")
  fi
done
policy=${DPKG_ROOT:-}/usr/sbin/policy-rc.d
temporary_policy=

disable_new_services() {
  [[ -z $temporary_policy ]] || "${as_root[@]}" rm -f "$policy"
  for service in "${new_services[@]}"; do
    [[ -e ${DPKG_ROOT:-}/etc/init.d/$service ]] || continue # The installation failed.
    "${as_root[@]}" update-rc.d "$service" disable >&2
    "${as_root[@]}" service "$service" stop >&2
  done
}
trap disable_new_services EXIT

if ((${#new_services[@]} > 0)) && [[ ! -e $policy ]]; then
  temporary_policy=yes
  printf '#!/bin/sh\ncase "$*" in *nginx* | *postgresql* | *mosquitto*) exit 101 ;; esac\n' |
    "${as_root[@]}" install -m 755 /dev/stdin "$policy"
fi

if [[ -n $needs_backports ]]; then
  apt_directory=${DPKG_ROOT:-}/etc/apt
  if ! grep -qsE '^[^#]*bookworm-backports' "$apt_directory"/{sources.list,sources.list.d/*.{list,sources}}; then
    echo "Adding the apt source bookworm-backports, for libheif only" >&2
    echo 'deb http://deb.debian.org/debian bookworm-backports main' |
      "${as_root[@]}" install -D -m 644 /dev/stdin "$apt_directory/sources.list.d/facespace-backports.list"
  fi
  printf 'Package: src:libheif\nPin: release n=bookworm-backports\nPin-Priority: 500\n' |
    "${as_root[@]}" install -D -m 644 /dev/stdin "$apt_directory/preferences.d/facespace-libheif"
fi

echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get -qq update
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 \
  -o DPkg::Lock::Timeout=120 install --no-install-recommends "${missing[@]}" >/dev/null

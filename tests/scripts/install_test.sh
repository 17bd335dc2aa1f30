#!/usr/bin/env bash
# Tests that scripts/install.sh leaves no new service running or enabled. The package tools are
# fakes that record their state under DPKG_ROOT.
set -euo pipefail
install_script=$(dirname "$0")/../../scripts/install.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export DPKG_ROOT=$work/root PATH=$work/bin:$PATH
policy=$DPKG_ROOT/usr/sbin/policy-rc.d
mkdir "$work/bin"

# write_fake NAME writes the program NAME from standard input.
write_fake() {
  { echo '#!/bin/sh' && cat; } >"$work/bin/$1"
  chmod +x "$work/bin/$1"
}
write_fake sudo <<<'exec "$@"'
write_fake dpkg-query <<'END'
for package in base-files $INSTALLED_PACKAGES; do echo "installed $package"; done
END
# Like Debian's packages, this enables each service, and starts it unless policy-rc.d forbids that.
write_fake apt-get <<'END'
cd "$DPKG_ROOT"
for package; do
  case $package in nginx | postgresql | mosquitto) ;; *) continue ;; esac
  touch "etc/init.d/$package" "enabled/$package"
  if [ ! -x usr/sbin/policy-rc.d ] || usr/sbin/policy-rc.d "$package" start; then
    touch "running/$package" "started/$package"
  fi
done
[ "$2" = update ] || exit "${APT_STATUS:-0}"
END
write_fake update-rc.d <<'END'
[ "$2" = disable ] && rm "$DPKG_ROOT/enabled/$1"
END
write_fake service <<'END'
[ "$2" = stop ] && rm -f "$DPKG_ROOT/running/$1"
END

reset_root() {
  rm -rf "$DPKG_ROOT"
  mkdir -p "$DPKG_ROOT"/{etc/init.d,usr/sbin,enabled,running,started}
}

# expect_files DIRECTORY EXPECTED
expect_files() {
  local actual
  actual=$(find "$DPKG_ROOT/$1" -type f -printf '%f\n' | sort | xargs)
  [[ $actual == "$2" ]] || { echo "expected '$2' in $1, got '$actual'" && exit 1; }
}

echo "New services are never started, and are disabled."
reset_root
"$install_script" test
expect_files etc/init.d "mosquitto nginx postgresql"
for directory in started enabled usr/sbin; do expect_files "$directory" ""; done

echo "A failed installation fails the script, and is cleaned up too."
reset_root
if APT_STATUS=100 "$install_script" test; then exit 1; fi
for directory in started enabled usr/sbin; do expect_files "$directory" ""; done

echo "An existing policy is kept, and what it started is stopped."
reset_root
ln -s /bin/true "$policy"
"$install_script" test
[[ $(readlink "$policy") == /bin/true ]]
for directory in running enabled; do expect_files "$directory" ""; done

echo "A service that was installed before keeps running."
reset_root
touch "$DPKG_ROOT"/{etc/init.d,enabled,running}/nginx
INSTALLED_PACKAGES="nginx nginx-common" "$install_script" test
for directory in running enabled; do expect_files "$directory" nginx; done

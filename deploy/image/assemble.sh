#!/usr/bin/env bash
# assemble.sh ROOT completes a root file system around the programs in ROOT/usr/bin. It copies only
# the libraries that they load, since those libraries' packages would bring 300 MB more.
set -euo pipefail
root=$1

mkdir -p "$root"/{etc/ssl/certs,usr/lib,usr/lib64,var/lib/dpkg/status.d}
install -d -o 65532 -g 65532 "$root/data"
for directory in bin lib lib64; do ln -s "usr/$directory" "$root/$directory"; done

# A shell and a few tools, for the health check and for `docker exec`.
cp /bin/busybox "$root/usr/bin/"
for tool in cat ls mv nc sh sleep test wget; do ln -s busybox "$root/usr/bin/$tool"; done

# libheif loads its decoders at run time, so ldd does not list them.
plugins=()
if [[ -e $root/usr/bin/facespace-server ]]; then
  plugins=(/usr/lib/*/libheif/plugins/libheif-{dav1d,libde265}.so)
fi
mapfile -t libraries < <(
  for plugin in "${plugins[@]}"; do echo "$plugin"; done
  ldd "$root"/usr/bin/facespace* /bin/busybox "${plugins[@]}" | grep -oP '(=> |^\t)\K/\S+' | grep -v "^$root/" | sort -u
)
for library in "${libraries[@]}"; do
  # Debian reaches some through links outside their directory, so each is copied as a file. A
  # library that is found under two paths stays one file.
  real=$(realpath "$library")
  [[ -e $root$real ]] || install -D "$real" "$root$real"
  mkdir -p "$root$(dirname "$library")"
  [[ -e $root$library ]] || ln -s "$real" "$root$library"
done

# Each package's licence, and its record for vulnerability scanners.
for file in "${libraries[@]}" /bin/busybox; do
  real=$(realpath "$file")
  dpkg-query --search "$real" 2>/dev/null || dpkg-query --search "${real#/usr}"
done | cut -d: -f1 | sort -u | while read -r package; do
  dpkg-query --status "$package" >"$root/var/lib/dpkg/status.d/$package"
  install -D -m 644 "/usr/share/doc/$package/copyright" "$root/usr/share/doc/$package/copyright"
done
cp -r /usr/share/common-licenses "$root/usr/share/"
cp /etc/os-release "$root/etc/"
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/"

echo 'facespace:x:65532:65532::/data:/bin/sh' >"$root/etc/passwd"
echo 'facespace:x:65532:' >"$root/etc/group"
install "$(dirname "$0")/health.sh" "$root/usr/bin/facespace-health"

#!/bin/sh
# system_wide.sh SCRIPT: runs it where /usr, /etc and /var can be changed, and nobody else sees that.
set -eu
[ "${2:-}" = inside ] || exec unshare --mount --propagation private "$0" "$1" inside

mkdir -p layers
mount -t tmpfs layers layers
for folder in usr etc var; do
    mkdir layers/$folder layers/$folder.work
    mount -t overlay overlay -o lowerdir=/$folder,upperdir=layers/$folder,workdir=layers/$folder.work \
        /$folder
done
# Indexing all of the man pages after each package would take seconds.
rm -f /var/lib/man-db/auto-update
exec bash -e -o pipefail -c "$1"

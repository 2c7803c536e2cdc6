#!/bin/sh
# Generates ./configure in a git checkout.
set -eu
cd "$(dirname "$0")"
for tool in autoreconf:autoconf automake:automake pkg-config:pkg-config; do
  command -v "${tool%:*}" >/dev/null ||
    { echo "autogen.sh: ${tool%:*} is missing; install the package ${tool#*:}" >&2 && exit 1; }
done
scripts/list-sources
exec autoreconf --install

#!/bin/sh
# Installs Debian packages into an image, and leaves no package lists behind.
# usage: install-packages.sh PACKAGE... | --from FILE
set -eu

if [ "$1" = --from ]; then
  # shellcheck disable=SC2046  # Each word is a package.
  set -- $(sed 's/#.*//' "$2")
fi
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
apt-get clean
rm -rf /var/lib/apt/lists/*

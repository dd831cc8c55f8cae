#!/usr/bin/env bash
# Tries each way of installing as its user would. Run it as ./dev wheel --prove.
# Git URLs install the last commit, not the working tree.
set -euo pipefail

wheel=$1
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
bare=$ROADLENS_CACHE/bare-root
work=$(mktemp -d)
sudo=()
((EUID == 0)) || sudo=(sudo)
trap '"${sudo[@]}" rm -rf --one-file-system "$work"' EXIT

step() { printf '\n== %s\n' "$*"; }

# Runs a script in the bare root, which sees $work as /mnt and no other file of ours.
in_bare_root() {
  "${sudo[@]}" unshare --mount bash -ec '
    mount --bind "$2" "$1/mnt"
    for folder in dev proc sys; do mount --rbind "/$folder" "$1/$folder"; done
    exec chroot "$1" env -i -C /mnt PATH=/usr/bin HOME=/mnt \
      PIP_NO_INDEX=1 PIP_FIND_LINKS=/mnt/wheels bash -euxc "$3"' - "$bare" "$work" "$1"
}

if [[ ! -e $bare/ready ]]; then
  step "Making a Debian 12 root with only Python and Git, in $bare"
  "${sudo[@]}" debootstrap --variant=minbase --include=python3-venv,git bookworm "$bare"
  "${sudo[@]}" touch "$bare/ready"
fi

cd "$work"
cp "$here/installed.py" .
python installed.py >expected
unset PYTHONPATH
export PATH=/usr/sbin:/usr/bin
git clone -q --bare "$checkout" roadlens.git
python3 -m venv from-git
# The oldest libraries that the package admits go with the client-only install.
python3 - "$checkout/pyproject.toml" <<'END'
import sys, tomllib
settings = tomllib.load(open(sys.argv[1], "rb"))
(client_only,) = settings["tool"]["scikit-build"]["overrides"]
build = settings["build-system"]["requires"] + client_only["build"]["requires"]
print(*build, "cmake", "ninja", sep="\n", file=open("build.txt", "w"))
oldest = [each.replace(">=", "==", 1) for each in settings["project"]["dependencies"]]
print(*oldest, sep="\n", file=open("oldest.txt", "w"))
END
from-git/bin/pip download -q -d wheels "$wheel"
from-git/bin/pip download -q -d wheels -r oldest.txt -r build.txt

step "The wheel, in the bare root"
in_bare_root '
  if command -v cc c++ protoc || /sbin/ldconfig -p | grep -E "grpc|absl|tbb"; then exit 1; fi
  python3 -m venv whole
  whole/bin/pip install -q wheels/roadlens-*.whl
  whole/bin/python installed.py | diff expected -
  whole/bin/roadlens demo --ticks 16
  test -s out/demo_town.png'

step "The client alone, from a Git URL, in the bare root"
in_bare_root '
  git config --global safe.directory /mnt/roadlens.git
  python3 -m venv client
  ROADLENS_CLIENT_ONLY=1 client/bin/pip install -q -c oldest.txt git+file:///mnt/roadlens.git
  client/bin/roadlens check demo 2>&1 | grep "client-only install has no roadlens-server"
  PATH=$PATH:/mnt/whole/bin client/bin/python installed.py | diff expected -'

step "Everything, from a Git URL, beside the build packages"
CC=cc CXX=c++ ROADLENS_WERROR=ON CMAKE_BUILD_PARALLEL_LEVEL=$ROADLENS_JOBS \
  from-git/bin/pip install -q "git+file://$work/roadlens.git"
from-git/bin/python installed.py | diff expected -
from-git/bin/roadlens demo --ticks 16 --out out-git
"${sudo[@]}" cmp out/demo_town.png out-git/demo_town.png

step "All three installs work, and draw the same bytes as build/"

#!/usr/bin/env bash
# ./dev sanitize: builds the server with a sanitizer in build/thread or
# build/address, and runs the stress test or the request fuzzer on it.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
cd "$root"

# build NAME FLAGS TARGET [CMAKE OPTIONS]
build() {
  local folder=build/$1 flags="-O1 -gline-tables-only -fno-omit-frame-pointer $2" target=$3
  shift 3
  # Debian's Abseil and gRPC are built with NDEBUG, which changes their layouts.
  [[ -e $folder/build.ninja ]] || cmake -GNinja -B "$folder" -DROADLENS_WERROR=OFF \
    -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_FLAGS="$flags -DNDEBUG" "$@"
  ninja -C "$folder" -j "$ROADLENS_JOBS" "$target"
}

build_with_asan() {
  build address "-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
-fno-sanitize-coverage=trace-cmp" "$1"
}

# ThreadSanitizer cannot see how Debian's binary oneTBB orders its threads.
build_tbb() (
  [[ ! -e $1/installed ]] || return 0
  mkdir -p "$1/lists/partial"
  cd "$1"
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "http://deb.debian.org/debian bookworm main" >sources.list
  local apt=(apt-get -q -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
  "${apt[@]}" update
  "${apt[@]}" source onetbb
  cmake -GNinja -S onetbb-*/ -B build -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DTBB_SANITIZE=thread -DTBB_TEST=OFF -DTBB_STRICT=OFF -DTBBMALLOC_BUILD=OFF \
    -DTBB_ENABLE_IPO=OFF -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON -DCMAKE_INSTALL_PREFIX=prefix
  ninja -C build -j "$ROADLENS_JOBS" install
  touch installed
)

mode=${1:-}
shift || true
case $mode in
  thread)
    build_tbb "$ROADLENS_CACHE/tbb-tsan"
    build thread -fsanitize=thread roadlens-server \
      -DTBB_DIR="$ROADLENS_CACHE/tbb-tsan/prefix/lib/cmake/TBB"
    export TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1
    exec python -m tests.load.stress --program=build/thread/bin/roadlens-server "$@"
    ;;
  address)
    build_with_asan roadlens-server
    exec python -m tests.load.stress --program=build/address/bin/roadlens-server "$@"
    ;;
  fuzz)
    build_with_asan request_fuzz
    mkdir -p build/address/corpus
    exec build/address/bin/request_fuzz build/address/corpus -artifact_prefix=build/address/ \
      -max_total_time=600 -max_len=12000 -len_control=0 -timeout=60 "$@"
    ;;
  *)
    echo "usage: ./dev sanitize thread|address|fuzz [OPTIONS]" >&2
    exit 2
    ;;
esac

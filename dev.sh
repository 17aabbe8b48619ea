#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"

usage() {
  cat <<'END'
usage: ./dev.sh build | test | demo | lint [CHECK...] | sanitize [KIND [SUITE...]] | fuzz [SECONDS]

  build     installs the Debian packages that are missing, and builds the programs into build/bin/
  test      builds, then runs every test that this machine can
  demo      builds, searches for a minute on the GPU or else the CPU, and exports the best kernel;
            with --allow-unconfined, even where the machine lacks part of the sandbox
  lint      runs the formatters, clang-tidy, ruff, mypy and shellcheck
  sanitize  runs the tests under ASan and UBSan (address), or the threaded ones under TSan (thread);
            with no KIND, a few suites under each
  fuzz      runs each of libFuzzer's targets, for a minute by default
END
}

packages=(
  g++ cmake ninja-build make pkg-config catch2 jq
  libboost-dev libboost-program-options-dev libcurl4-openssl-dev libfmt-dev
  libopenblas-dev librocksdb-dev libseccomp-dev libspdlog-dev libssl-dev libsystemd-dev
  libtomlplusplus-dev nlohmann-json3-dev
)

# build ON|OFF: with the tests or without.
build() {
  .ci/install-packages "${packages[@]}"
  cmake -S . -B build -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release -DKEVO_TESTS="$1" \
    ${KEVO_WERROR:+"-DKEVO_WERROR=$KEVO_WERROR"}
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

has_usable_gpu() {
  build/bin/kevo devices --json | jq --exit-status 'any(.[]; .target == "cuda" and .usable)' >/dev/null
}

demo() {
  export KEVO_HOME=$PWD/build/demo/home
  # Every demo starts from nothing. An interrupted one may have left its daemon running.
  if [[ -d $KEVO_HOME ]]; then build/bin/kevo stop >/dev/null 2>&1 || true; fi
  rm -rf build/demo
  mkdir -p "$KEVO_HOME"

  local problem=softmax
  if has_usable_gpu; then
    echo "Target: the GPU."
  else
    problem=cpu_matmul
    echo "Target: the CPU, as no CUDA device is usable."
  fi
  echo "Model: none, so this search only tunes the seed's knobs. docs/models.md shows how to add one."

  build/bin/kevo run "$problem" --for 60s
  build/bin/kevo export "$problem" -o "build/demo/$problem"
  echo "To look around: KEVO_HOME=$(printf %q "$KEVO_HOME") build/bin/kevo list $problem"
}

case "$*" in
  build) build OFF ;;
  test)
    build ON
    ctest --test-dir build --output-on-failure --no-tests=error --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}"
    ;;
  demo | "demo --allow-unconfined")
    (($# == 1)) || export KEVO_ALLOW_UNCONFINED=1
    build OFF
    demo
    ;;
  lint | lint\ *)
    .ci/install-packages "${packages[@]}"
    .ci/lint "${@:2}"
    ;;
  sanitize)
    ./dev.sh sanitize address fuzz_tests durability_tests
    ./dev.sh sanitize thread durability_tests models_tests
    ;;
  sanitize\ * | fuzz | fuzz\ *)
    .ci/install-packages "${packages[@]}" clang-19 libclang-rt-19-dev llvm-19
    [[ $1 == fuzz ]] || shift
    tests/sanitizers/try-sanitizer "$@"
    ;;
  -h | --help | help) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac

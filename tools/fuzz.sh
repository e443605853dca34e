#!/usr/bin/env bash
# Runs libFuzzer on the readers under ASan and UBSan: tools/fuzz.sh [SECONDS [READER...]].
# The default is 600 s for each of recording, npy and scene. Findings go to build-fuzz/found/.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

seconds=${1:-600}
readers=("${@:2}")
((${#readers[@]})) || readers=(recording npy scene)

set_up
{ command -v clang && [[ -d $(clang -print-runtime-dir) ]]; } >/dev/null ||
  apt_install clang libclang-rt-dev
# Under ASan, MuJoCo's header uses `asm`, which is no keyword in C11.
CC=clang configure build-fuzz -Dcuda=disabled -Dtests=true -Doptimization=1 -Ddebug=true \
  -Db_sanitize=address,undefined -Db_lundef=false \
  "-Dc_args=-fsanitize=fuzzer-no-link -Dasm=__asm__"
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1

for reader in "${readers[@]}"; do
  corpus=build-fuzz/corpus/$reader
  ninja -C build-fuzz -j "$JOBS" "tests/fuzz/libfuzzer_$reader" >&2
  mkdir -p "$corpus" build-fuzz/found
  [[ $reader != recording ]] || cp tests/tools/version1.tsr "$corpus"
  "build-fuzz/tests/fuzz/libfuzzer_$reader" -max_total_time="$seconds" -timeout=10 \
    -artifact_prefix="build-fuzz/found/$reader-" "$corpus" "tests/fuzz/seeds/$reader"
done

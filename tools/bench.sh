#!/usr/bin/env bash
# Sets up, builds, and benchmarks the bundled humanoid, on the GPU if there is one.
# Arguments go to `tilestep bench`.
set -euo pipefail
caller=$PWD
cd "$(dirname "$0")/.."
source tools/setup.sh

build_command
tilestep=$PWD/build/tools/tilestep
cd "$caller"
"$tilestep" bench humanoid "$@"

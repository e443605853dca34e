#!/usr/bin/env bash
# Builds, installs the newest MuJoCo Warp, and times tilestep beside it and beside MuJoCo.
# Arguments are those of tools/compare: try --help.
set -euo pipefail
caller=$PWD
cd "$(dirname "$0")/.."
source tools/setup.sh

build_command
# The peers bring a MuJoCo of their own, so they get their own environment.
root=$PWD
[[ -x build-peers/bin/python ]] || python3 -m venv build-peers
build-peers/bin/python -m pip install --quiet --upgrade mujoco-warp matplotlib >&2
cd "$caller"
PYTHONPATH=$root/tools "$root/build-peers/bin/python" -m compare "$root/build/tools/tilestep" "$@"

#!/usr/bin/env bash
# Installs the last commit into fresh environments, from a wheel and from a git URL, and runs the
# README's example, a benchmark and the manual's C program in each.
# Arguments go to `meson setup`, as in -Dcuda=disabled.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

options=("${@/#/--config-settings=setup-args=}")
url=git+file://$checkout
awk '/^```$/ && inside { exit } inside; /^```python$/ { inside = 1 }' "$checkout/README.md" >example.py
awk '/^```$/ && inside { exit } inside; /^```c$/ { inside = 1 }' "$checkout/docs/c-library.md" >example.c
[[ -s example.py && -s example.c ]]

# check NAME SOURCE
check() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet "${options[@]}" "$2"
  "$1/bin/python" example.py
  "$1/bin/tilestep" bench humanoid --steps 100
  package=$("$1/bin/python" -c 'import tilestep; print(*tilestep.__path__)')
  read -ra flags <<<"$(PKG_CONFIG_PATH=$package pkg-config --cflags --libs tilestep)"
  cc example.c "${flags[@]}" -o example
  ./example "$package/scenes/humanoid/scene.xml"
  echo "==== the install from a $1 works"
}

check git-url "$url"
git-url/bin/pip wheel --quiet --no-deps "${options[@]}" "$url"
rm -r git-url
check wheel ./tilestep-*.whl

"""The installed library, as a C program meets it: the manual's example, through pkg-config."""

import os
import re
import shlex
import subprocess

from conftest import ROOT


def test_the_manuals_example_builds_and_runs(tmp_path, scenes):
    install = ["meson", "install", "--no-rebuild", "--destdir", tmp_path]
    subprocess.run([*install, "-C", os.environ["TILESTEP_BUILD"]], check=True)
    (package,) = tmp_path.rglob("tilestep.pc")
    library = package.parents[1]
    env = os.environ | {
        "PKG_CONFIG_PATH": str(package.parent),
        "PKG_CONFIG_SYSROOT_DIR": str(tmp_path),
        "LD_LIBRARY_PATH": str(library),
    }
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "tilestep"], env=env, text=True
    )
    manual = (ROOT / "docs/c-library.md").read_text()
    (tmp_path / "example.c").write_text(re.search(r"```c\n(.*?)```", manual, re.DOTALL)[1])
    compiler = ["cc", "-Wall", "-Werror", "example.c", *shlex.split(flags), "-o", "example"]
    subprocess.run(compiler, cwd=tmp_path, env=env, check=True)
    printed = subprocess.check_output(
        [tmp_path / "example", scenes / "humanoid/scene.xml"], env=env
    )
    assert printed == b"0.500 s\n"

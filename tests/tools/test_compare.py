"""The side-by-side comparison, with the engines that need no GPU."""

import json
import os
import subprocess
import sys

import pytest
from conftest import ROOT


def compare(tilestep, *arguments):
    line = [sys.executable, "-B", "-m", "compare", tilestep.path, *map(str, arguments)]
    env = os.environ | {"PYTHONPATH": str(ROOT / "tools")}
    return subprocess.run(line, capture_output=True, text=True, env=env, check=False)


def test_both_engines_do_the_same_work_and_a_run_resumes(tilestep, scenes, tmp_path):
    flags = [scenes / "humanoid/scene.xml", "--cpu-worlds=4", "--steps=500", "--amplitude=0"]
    assert compare(tilestep, *flags, "--engines", "tilestep-cpu").returncode == 0
    saved = tmp_path / "comparison/results.json"
    (first,) = json.loads(saved.read_text())
    assert "--resume" in compare(tilestep, *flags).stderr

    done = compare(tilestep, *flags, "--resume", "--engines", "tilestep-cpu", "mujoco")
    ours, theirs = (result["timing"] for result in json.loads(saved.read_text()))
    assert ours == first["timing"]
    assert ours["mean_nefc"] == pytest.approx(theirs["mean_nefc"], rel=0.1)
    assert f"| {ours['steps_per_s'] / theirs['steps_per_s']:.1f} |" in done.stdout
    assert done.stdout.strip() == (tmp_path / "comparison/table.md").read_text().strip()


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["nowhere.xml"], "nowhere.xml"), (["--steps=0"], "--steps")]
)
def test_bad_input_names_its_cause(tilestep, arguments, cause):
    done = compare(tilestep, *arguments)
    assert done.returncode == 2
    assert cause in done.stderr.splitlines()[-1]

"""The side-by-side comparison, with the engines that need no GPU."""

import json
import os
import re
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
    assert "geometric mean" in done.stdout
    assert f"| {ours['steps_per_s'] / theirs['steps_per_s']:.1f} |" in done.stdout
    assert done.stdout.strip() == (tmp_path / "comparison/table.md").read_text().strip()


def test_each_group_has_its_own_method_and_mean(tilestep, shared, tmp_path):
    flags = ["--cpu-worlds=2", "--engines", "tilestep-cpu", "mujoco"]
    done = compare(tilestep, "cartpole", "panda_pick", "franka", *flags)
    results = json.loads((tmp_path / "comparison/results.json").read_text())
    tasks = [result["task"] for result in results[::2]]
    assert [(task["group"], task["steps"], bool(task["replay"])) for task in tasks] == [
        ("robots", 300, False),
        ("robots", 300, True),
        ("workloads", 1000, False),
    ]
    speeds = [result["timing"]["steps_per_s"] for result in results]
    ratios = [ours / theirs for ours, theirs in zip(speeds[::2], speeds[1::2], strict=True)]
    means = [f"{mean:.2f}" for mean in ((ratios[0] * ratios[1]) ** 0.5, ratios[2])]
    assert re.findall(r"geometric mean is ([0-9.]+),", done.stdout) == means


def test_a_job_that_fails_is_named_and_the_others_are_kept(tilestep, cart, tmp_path):
    (tmp_path / "broken.xml").write_text("<mujoco>")
    done = compare(tilestep, "broken.xml", cart, "--steps=5", "--engines", "tilestep-cpu")
    assert done.returncode == 1
    assert "broken.xml failed" in done.stderr
    (kept,) = json.loads((tmp_path / "comparison/results.json").read_text())
    assert kept["task"]["scene"] == str(cart)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere.xml"], "nowhere.xml"),
        (["--steps=0"], "--steps"),
        ([ROOT / "scenes/humanoid/scene.xml", "--deterministic", "ant"], "names ant"),
    ],
)
def test_bad_input_names_its_cause(tilestep, arguments, cause):
    done = compare(tilestep, *arguments)
    assert done.returncode == 2
    assert cause in done.stderr.splitlines()[-1]

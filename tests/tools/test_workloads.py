"""The reference workloads: recorded bits, fast mode, and accuracy given MuJoCo's contacts."""

import json
import runpy
import subprocess
import sys

import mujoco
import pytest
from conftest import ROOT, SHARED

load_workloads = runpy.run_path(str(ROOT / "tools/workloads.py"))["load_workloads"]
WORKLOADS = load_workloads() if SHARED.is_dir() else {"all": []}


def golden(tilestep, *arguments):
    line = [sys.executable, "-B", ROOT / "tools/golden.py", tilestep.path, *arguments]
    return subprocess.run(line, stdout=subprocess.PIPE, text=True, check=False)


@pytest.mark.skipif(mujoco.mj_version() // 1000 != 3012, reason="the hashes are of MuJoCo 3.12")
def test_every_workload_task_and_case_ends_with_the_recorded_bits(tilestep, shared):
    listings = "bench/workloads.json", "bench/tasks.json", "cases/expect.json"
    names = [name for listing in listings for name in json.loads((shared / listing).read_text())]
    done = golden(tilestep)
    assert done.stdout.splitlines() == [f"{name}: same" for name in names]
    assert done.returncode == 0


def test_a_missing_or_wrong_hash_fails_until_it_is_recorded(tilestep, shared, tmp_path):
    file = tmp_path / "hashes.json"

    def outcome(*flags):
        done = golden(tilestep, "franka", f"--file={file}", *flags)
        return done.stdout, done.returncode

    assert outcome() == ("franka: not recorded\n", 1)
    file.write_text(json.dumps({"franka": {"hashes": ["0"] * 8}}))
    assert outcome() == ("franka: differs\n", 1)
    assert outcome("--record") == ("franka: differs\n", 0)
    assert outcome() == ("franka: same\n", 0)


def test_a_slow_descent_in_the_last_iteration_is_not_flagged(tilestep, shared):
    """The model allows five iterations, and this world's third stall comes in a fifth."""
    scene = shared / "models/tasks/leap_cube/scene.xml"
    run = ["--first-world=834", "--worlds=1", "--steps=300", "--amplitude=0.25", "--hold=5"]
    assert tilestep.json("run", scene, *run)["flagged_worlds"] == 0


def test_the_cpu_steps_alike_in_fast_mode_but_does_not_record_it(tilestep):
    run = ["humanoid", "--worlds=2", "--steps=100"]
    assert tilestep.hash(*run, "--mode=fast") == tilestep.hash(*run)
    assert "fast mode" in tilestep.refusal(
        "record", *run, "--mode=fast", "--backend=cpu", "--out=x.tsr"
    )


@pytest.mark.parametrize("name", WORKLOADS)
def test_fast_mode_on_a_gpu_keeps_the_physics(tilestep, shared, name):
    if tilestep("run", "humanoid", "--worlds=1", "--steps=1", "--backend=cuda").returncode:
        pytest.skip("there is no GPU")
    assert tilestep.json("check", *WORKLOADS[name], "--kick=0", "--mode=fast", "--backend=cuda")[
        "holds"
    ]


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_step_agrees_given_mujocos_contacts(tilestep, shared, name):
    report = tilestep.json("check", *WORKLOADS[name], "--kick=0")
    rows = [row for row in report["limits"] if row["contacts"] == "mujoco"]
    assert len(rows) == 3
    assert all(row["holds"] for row in rows), rows

"""The one-step error against MuJoCo, as the shared benchmark's own script measures it."""

import json
import subprocess
import sys

import pytest

WORKLOADS = [
    "humanoid",
    "humanoid_quiet",
    "three_humanoids",
]


@pytest.mark.parametrize("workload", WORKLOADS)
def test_step_error_holds(tilestep, shared, workload):
    script = [sys.executable, "-B", shared / "bench/step_error.py", tilestep.path, workload]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["holds"]

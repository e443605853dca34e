"""The one-step error against MuJoCo, as the shared benchmark's own script measures it."""

import json
import subprocess
import sys

import pytest
from conftest import ROOT

WORKLOADS = [
    "humanoid",
    "humanoid_quiet",
    "three_humanoids",
    "dex_hand",
    "g1_flat",
    "g1_hfield",
    "franka",
    "go1",
    "myoarm",
]
SCENES = ["joints", "passive", "actuators", "sites", "contacts", "limits", "tumbling", "finger"]


@pytest.mark.parametrize("name", WORKLOADS + SCENES)
def test_step_error_holds(tilestep, shared, name):
    target = name if name in WORKLOADS else ROOT / f"tests/scenes/{name}.xml"
    script = [sys.executable, "-B", shared / "bench/step_error.py", tilestep.path, target]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["holds"]

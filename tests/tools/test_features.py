"""Every shared model of a feature loads, runs unflagged, and meets the one-step limits."""

import importlib
import json

import mujoco
import numpy as np
import pytest
from conftest import SHARED

FOLDER = SHARED / "models/features"
MODELS = sorted(path.stem for path in FOLDER.glob("*.xml")) or ["missing"]
# On a height field MuJoCo often stops short of a box's true depth, and this model's contacts are so
# stiff that a tenth of a millimetre changes the step.
OTHER_CONTACTS = ["mixed_pile"]
STEPS, RUNAWAY_SPEED = 1000, 1e3


@pytest.fixture
def step_error(shared, monkeypatch):
    """The shared benchmark's script. As a module, it starts Python once for all the models."""
    monkeypatch.syspath_prepend(shared / "bench")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    mujoco.set_mju_user_warning(lambda _: None)  # or MuJoCo writes a log file
    return importlib.import_module("step_error")


def stable_in_mujoco(step_error, path):
    model = mujoco.MjModel.from_xml_path(str(path))
    data = step_error.start(model)
    mujoco.mj_step(model, data, STEPS)
    return not data.warning.number.any() and np.abs(data.qvel).max() < RUNAWAY_SPEED


@pytest.mark.parametrize("name", MODELS)
def test_runs_unflagged(tilestep, step_error, name):
    path = FOLDER / f"{name}.xml"
    done = tilestep("run", path, "--backend=cpu", "--worlds=1", f"--steps={STEPS}")
    flagged_like_mujoco = done.returncode == 1 and not stable_in_mujoco(step_error, path)
    assert done.returncode == 0 or flagged_like_mujoco, done.stderr


@pytest.mark.parametrize("name", OTHER_CONTACTS)
def test_step_agrees_given_the_same_contacts(tilestep, shared, name):
    done = tilestep("check", FOLDER / f"{name}.xml", "--backend=cpu", "--json")
    rows = [row for row in json.loads(done.stdout)["limits"] if row["contacts"] == "mujoco"]
    assert rows
    assert all(row["holds"] for row in rows), rows


@pytest.mark.parametrize("name", [name for name in MODELS if name not in OTHER_CONTACTS])
def test_step_error_holds(tilestep, step_error, name):
    result = step_error.measure(tilestep.path, str(FOLDER / f"{name}.xml"))
    assert result["holds"], result

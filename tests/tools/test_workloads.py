"""The reference workloads: their recorded bits, and the strict limit with MuJoCo's contacts."""

import json
import runpy

import pytest
from conftest import ROOT

SCRIPT = runpy.run_path(str(ROOT / "tools/workloads.py"))
RECORDED = json.loads(SCRIPT["RECORD"].read_text())


def test_every_workload_is_recorded(shared):
    assert set(RECORDED) == set(SCRIPT["load_workloads"]())


@pytest.mark.parametrize("name", RECORDED)
def test_the_first_worlds_end_with_the_recorded_bits(tilestep, shared, name):
    record = RECORDED[name]
    size = [f"--worlds={len(record['hashes'])}", f"--steps={record['steps']}"]
    report = tilestep.json("run", *SCRIPT["load_workloads"]()[name], *size, "--world-hashes")
    assert [world["hash"] for world in report["world_hashes"]] == record["hashes"]


@pytest.mark.parametrize("name", RECORDED)
def test_the_step_agrees_given_mujocos_contacts(tilestep, shared, name):
    report = tilestep.json("check", *SCRIPT["load_workloads"]()[name], "--kick=0")
    rows = [row for row in report["limits"] if row["contacts"] == "mujoco"]
    assert len(rows) == 3
    assert all(row["holds"] for row in rows), rows

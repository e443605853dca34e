"""Specialised kernels, as Python meets them."""

import time
import warnings

import pytest
from conftest import shaken

import tilestep


def test_a_cpu_has_nothing_to_wait_for():
    sim = tilestep.Sim("humanoid", 2, "cpu")
    expected = tilestep.Kernels(False, False, "this backend has only built-in kernels", "")
    assert sim.kernels == sim.specialize(wait=False) == sim.specialize() == expected


@pytest.mark.parametrize("call", ["step", "forward", "specialize"])
def test_trouble_gives_one_warning_at_the_callers_line(call):
    sim = tilestep.Sim("humanoid", 2, "cpu")
    sim._batch.kernel_facts.warning = b"no NVRTC"  # as a GPU's backend would
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        for _ in range(3):
            getattr(sim, call)()
    assert [(str(w.message), w.category, w.filename) for w in seen] == [
        ("no NVRTC", RuntimeWarning, __file__)
    ]
    assert sim.kernels.warning == "no NVRTC"


def test_changing_over_in_mid_run_keeps_the_cpus_bits(gpu):
    sim, cpu = shaken("humanoid", 8, gpu), shaken("humanoid", 8, "cpu")
    kernels = sim.specialize()
    if "NVRTC was not found" in kernels.warning:
        pytest.skip(kernels.warning)
    assert kernels[:2] == (True, False), kernels
    sim.step(20)
    cpu.step(20)
    assert (sim.hash() == cpu.hash()).all()


def test_polling_starts_the_compile_and_changes_over_without_a_step(gpu, tmp_path, monkeypatch):
    monkeypatch.setenv("TILESTEP_CACHE_DIR", str(tmp_path))
    sim = tilestep.Sim("humanoid", 2, gpu)
    first = kernels = sim.specialize(wait=False)
    deadline = time.monotonic() + 300
    while kernels.pending and time.monotonic() < deadline:
        time.sleep(0.1)
        kernels = sim.specialize(wait=False)
    if "NVRTC was not found" in kernels.warning:
        pytest.skip(kernels.warning)
    assert (first[:2], kernels[:2]) == ((False, True), (True, False))


def test_without_nvrtc_the_built_in_kernels_carry_on(gpu, tmp_path, monkeypatch):
    monkeypatch.setenv("TILESTEP_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TILESTEP_NVRTC", str(tmp_path / "missing.so"))
    sim, cpu = tilestep.Sim("humanoid", 2, gpu), tilestep.Sim("humanoid", 2, "cpu")
    with pytest.warns(RuntimeWarning, match="NVRTC was not found"):
        assert sim.specialize()[:2] == (False, False)
    sim.step(20)
    cpu.step(20)
    assert (sim.hash() == cpu.hash()).all()

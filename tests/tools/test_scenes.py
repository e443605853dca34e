"""JSON scenes, and the bundled ones."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import mujoco
import numpy as np
import pytest


def test_keys_do_what_flags_do(tilestep, cart):
    home = Path("mes scènes")
    home.mkdir()
    shutil.copy(cart, home / "CART.XML")
    np.save(home / "rows.npy", np.eye(2))
    keys = {"worlds": 2, "steps": 30, "amplitude": 0.3, "hold": 4, "seed": 9, "first_world": 5}
    keys |= {"backend": "cpu", "threads": 1, "mode": "deterministic", "force-slab": 1}
    flags = [f"--{key}={value}" for key, value in keys.items()]
    flags += ["--replay", home / "rows.npy", "--set=gravity=0 0.1 -3", "--set=timestep=0.003"]
    keys |= {"model": "CART.XML", "replay": "rows.npy", "save": "end", "json": True}
    keys["set"] = {"gravity": [0, 0.1, -3], "timestep": 0.003}
    text = "\ufeff" + json.dumps(keys, indent=1).replace("\n", "\r\n")
    (home / "A.JSON").write_bytes(text.encode())
    report = json.loads(tilestep("run", home / "A.JSON").stdout)
    assert report["hash"] == tilestep.hash(cart, *flags)
    assert (home / "end/qpos.npy").exists()


def test_a_flag_overrides_its_key(tilestep, cart):
    scene = {"model": str(cart), "steps": 7, "worlds": 9, "set": ["timestep=1", "gravity=0 0 0"]}
    Path("scene.json").write_text(json.dumps(scene))
    flags = ("--worlds=2", "--set=timestep=0.001")
    assert tilestep.hash(".", *flags) == tilestep.hash(
        cart, *flags, "--steps=7", "--set=gravity=0 0 0"
    )
    tilestep.json("run", cart, "--worlds=4", "--save=four")
    assert tilestep.json("run", ".", "--load=four", "--set=timestep=0.001")["worlds"] == 4


def test_a_command_takes_only_its_own_keys(tilestep, cart):
    Path("a.json").write_text(json.dumps({"model": str(cart), "worlds": 4096, "save": "out"}))
    assert tilestep.json("check", "a.json")["worlds"] == 500
    assert tilestep.json("info", "a.json")["worlds"] == 4096
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "the file is empty"),
        (b"[]", "a scene is an object, not a list"),
        (b"{}", '"model" is missing'),
        (b'{"model": "gone.xml"}', "gone.xml"),
        (b'{"model": "a.json"}', "not another JSON scene"),
        (b'{"model": 3}', '"model" needs a path in a string, not a number'),
        (b'{"model": "a\\u0000.xml"}', "\\u0000"),
        (b'{"model": "a",\n"steps": 1,,\n}', "a.json: line 2: not valid JSON"),
        (b'{"model": "a"} {}', "not valid JSON"),
        ('{"model": "a"}'.encode("utf-16"), "UTF-16"),
        (b'{"wordls": 1}', 'unknown key "wordls"'),
        (b'{"steps": 1, "steps": 1}', '"steps" appears twice'),
        (b'{"first-world": 1, "first_world": 1}', "appears twice"),
        (b'{"worlds": "4"}', '"worlds" needs a number, not a string'),
        (b'{"worlds": 0}', '"worlds" needs a whole number from 1'),
        (b'{"worlds": 2.5}', "not '2.5'"),
        (b'{"seed": 9007199254740993}', "exact only below 2^53"),
        (b'{"amplitude": null}', "not null"),
        (b'{"kick": -1}', '"kick" needs a number from 0'),
        (b'{"json": 1}', "needs true or false, not a number"),
        (b'{"backend": ["cpu"]}', "needs a string, not a list"),
        (b'{"set": 1}', '"set" needs an object'),
        (b'{"set": [1]}', "NAME=VALUE"),
        (b'{"set": {"gravity": [[0]]}}', 'for "gravity"'),
        (b'{"set": {"timestep": 1, "timestep": 2}}', 'names "timestep" twice'),
        pytest.param(b"[" * 100_000, "nested more than 8 deep", id="deep"),
        pytest.param(b" " * (2**20 + 1), "the limit is 1048576", id="large"),
    ],
)
def test_bad_scenes(tilestep, text, cause):
    Path("a.json").write_bytes(text)
    assert cause in tilestep.refusal("run", "a.json")


def test_the_humanoid_brings_its_controls(tilestep, scenes):
    model = scenes / "humanoid/scene.xml"
    assert tilestep.hash("humanoid") == tilestep.hash(model, "--amplitude=1", "--hold=5")


def test_an_install_finds_its_own_scenes(tilestep):
    meson = shutil.which("meson") or Path(sys.executable).with_name("meson")
    install = [meson, "install", "--no-rebuild", "-C", os.environ["TILESTEP_BUILD"]]
    install += ["--destdir", Path("root").resolve()]
    subprocess.run(install, check=True, capture_output=True)
    expected = tilestep.hash("humanoid")
    tilestep.path = next(path for path in Path("root").rglob("tilestep") if path.is_file())
    assert Path("root").resolve() in Path(tilestep.json("info", "humanoid")["model"]).parents
    assert tilestep.hash("humanoid") == expected


@pytest.mark.parametrize(("name", "nv", "contacts"), [("humanoid", 27, 1), ("dex_hand", 62, 6)])
def test_bundled_scenes_are_stable_in_mujoco(scenes, name, nv, contacts):
    scene = json.loads((scenes / name / "scene.json").read_text())
    model = mujoco.MjModel.from_xml_path(str(scenes / name / scene["model"]))
    data = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_forward(model, data)
    assert model.nv == nv
    assert data.contact.dist.min(initial=0) > -1e-3
    centre, half_range = data.ctrl.copy(), np.ptp(model.actuator_ctrlrange, axis=1) / 2
    random, counts = np.random.default_rng(0), []
    for _ in range(3000 // scene["hold"]):
        data.ctrl = centre + scene["amplitude"] * half_range * random.uniform(-1, 1, model.nu)
        mujoco.mj_step(model, data, scene["hold"])
        assert np.abs(data.qvel).max() < 100
        counts.append(data.ncon)
    assert not data.warning.number.any()
    assert np.mean(counts) > contacts

"""--load and --save."""

import resource
from pathlib import Path

import numpy as np
import pytest

QPOS = np.float32([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])


def folder(**fields):
    Path("in").mkdir()
    for name, values in fields.items():
        np.save(f"in/{name}.npy", values)
    return "in"


def contents(path):
    return {file.name: file.read_bytes() for file in Path(path).iterdir()}


def test_saved_fields(tilestep, cart):
    tilestep.json("run", cart, "--worlds=2", "--steps=3", "--save=new/déjà vu")
    files = {file.stem: np.load(file) for file in Path("new/déjà vu").iterdir()}
    assert {"qpos", "qvel", "act", "ctrl", "qacc_warmstart", "qacc", "sensordata"} <= files.keys()
    assert all(array.ndim == 2 and len(array) == 2 for array in files.values())
    types = [files[name].dtype for name in ("time", "qpos", "eq_active", "status", "hash")]
    assert types == [np.float64, np.float32, np.uint8, np.int32, np.uint64]
    assert files["xfrc_applied"].shape == (2, 4 * 6)


@pytest.mark.parametrize("flags", [[], ["--amplitude=0"], ["--replay=rows.npy"]])
def test_a_saved_folder_resumes_bit_for_bit(tilestep, flags):
    np.save("rows.npy", np.random.default_rng(0).uniform(-1, 1, (7, 21)))
    tilestep.json("run", "humanoid", *flags, "--worlds=3", "--steps=150", "--save=whole")
    tilestep.json("run", "humanoid", *flags, "--worlds=3", "--steps=62", "--save=parts")
    for steps in (0, 41, 47):
        tilestep.json("run", "humanoid", *flags, "--steps", steps, "--load=parts", "--save=parts")
    assert contents("parts") == contents("whole")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8"])
def test_every_layout_loads_the_same(tilestep, cart, dtype, order, version):
    forces = np.arange(2 * 4 * 6).reshape(2, 4, 6)
    folder()
    for name, values in {"qpos.NPY": QPOS, "xfrc_applied.npy": forces}.items():
        with open(f"in/{name}", "wb") as file:
            np.lib.format.write_array(file, np.array(values, dtype, order=order), version)
    assert tilestep.json("run", cart, "--steps=0", "--load=in", "--save=out")["worlds"] == 2
    assert np.array_equal(np.load("out/qpos.npy"), QPOS)
    assert np.array_equal(np.load("out/xfrc_applied.npy"), forces.reshape(2, -1))
    assert np.load("out/ctrl.npy").tolist() == [[0.5, 0.25]] * 2


def test_integers_and_flat_arrays_load(tilestep, cart):
    folder(time=[1e9 + 0.125, 2], ctrl=np.int16([[-1, 2], [0, -300]]))
    Path("in/notes.txt").write_text("not a field")
    Path("in/._ctrl.npy").write_text("left by macOS")
    tilestep.json("run", cart, "--steps=0", "--load=in", "--save=out")
    assert np.load("out/time.npy").tolist() == [[1e9 + 0.125], [2]]
    assert np.load("out/ctrl.npy").tolist() == [[-1, 2], [0, -300]]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "holds no state or input field"),
        ({"qacc": QPOS}, "holds no state or input field"),
        ({"qpos": QPOS.T}, "qpos.npy: its shape is [3, 2]; this model needs [worlds, 3]"),
        ({"qpos": QPOS[0]}, "its shape is [3]"),
        ({"qpos": QPOS[:0]}, "holds no worlds"),
        ({"qpos": QPOS, "qvel": QPOS[:1]}, "qvel.npy holds 1 worlds, but qpos.npy holds 2"),
        ({"qpos": QPOS, "qvels": QPOS}, "qvels.npy: it names no field; the fields to load are"),
        ({"xpos": QPOS}, "a step computes this field"),
        ({"qpos": QPOS.astype(np.float16)}, "'<f2' is not supported"),
        ({"qpos": QPOS.astype(complex)}, "'<c16' is not supported"),
        ({"qpos": QPOS.astype(object)}, "'|O' is not supported"),
        ({"qpos": np.zeros(2, [("x", "f4")])}, "records"),
        ({"step": [1, 2]}, "the same whole number"),
        ({"step": [-1]}, "the same whole number"),
    ],
)
def test_bad_folders(tilestep, cart, fields, cause):
    assert cause in tilestep.refusal("run", cart, "--load", folder(**fields))


def test_bad_files(tilestep, cart):
    assert "cannot load from in" in tilestep.refusal("run", cart, "--load=in")
    folder(qpos=QPOS)
    assert "3 worlds were asked for" in tilestep.refusal("run", cart, "--load=in", "--worlds=3")
    clean = Path("in/qpos.npy").read_bytes()
    for name, data, cause in [
        ("qvel.npy", clean[:-1], "qvel.npy: the file is cut short"),
        ("qpos.NPY", clean, "holds qpos too"),
        ("state.npz", b"PK", "archives are not read"),
        (".tilestep-saving", b"", "a save there was cut short"),
    ]:
        Path("in", name).write_bytes(data)
        assert cause in tilestep.refusal("run", cart, "--load=in")
        Path("in", name).unlink()


def test_a_bad_world_is_flagged_alone(tilestep, cart):
    folder(qvel=[[0, 0, 0], [np.nan, 0, 0]])
    report = tilestep.json("run", cart, "--load=in", "--save=out", "--world-hashes", status=1)
    assert np.load("out/status.npy").tolist() == [[0], [1]]
    alone = tilestep.json("run", cart, "--world-hashes")
    assert report["world_hashes"][0] == alone["world_hashes"][0]


def test_save_is_refused_before_the_run(tilestep, cart):
    Path("file").touch()
    assert "file is a file" in tilestep.refusal("run", cart, "--save=file/out", "--steps", 10**12)


def test_a_failed_save_keeps_the_earlier_files(tilestep, cart):
    tilestep.json("run", cart, "--save=out")
    before = contents("out")

    def limit_files():  # room for qpos, but not for xfrc_applied
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    arguments = ("run", cart, "--backend=cpu", "--worlds=100", "--steps=1", "--save=out")
    assert "File too large" in tilestep.refusal(*arguments, preexec_fn=limit_files)
    assert contents("out") == before


def test_a_save_leaves_no_stale_centre(tilestep, cart):
    tilestep.json("run", cart, "--amplitude=1", "--save=out")
    assert np.load("out/ctrl_centre.npy").tolist() == [[0.5, 0.25]]
    tilestep.json("run", cart, "--save=out")
    assert not Path("out/ctrl_centre.npy").exists()


@pytest.mark.parametrize(
    "line",
    [
        "run robot.xml --replay ctrl.npy --save .",
        "bench robot.xml --replay ctrl.npy --save new/..",
        "run robot.xml --replay link.npy --save .",
        "run robot.xml --replay state/ctrl.npy --load state --save state",
        "run robot.xml --replay qacc.npy --outputs none --save .",
        "run robot.xml --load linked --save state",
        "run scene.json --save .",
        "record robot.xml --out robot.xml",
        "record plain --out ./plain",
        "record robot.xml --out part.xml",
        "record robot.xml --out link.tsr",
        "record robot.xml --replay ctrl.npy --out ctrl.npy",
        "record robot.xml --load state --out state/qpos.npy",
        "record . --out scene.json",
    ],
)
def test_no_input_is_written_over(tilestep, tmp_path, cart, line):
    for name in "part.xml", "plain":
        (tmp_path / name).write_text(cart.read_text())
    (tmp_path / "robot.xml").write_text('<mujoco><include file="part.xml"/></mujoco>')
    (tmp_path / "scene.json").write_text('{"model": "robot.xml", "replay": "ctrl.npy"}')
    for name in "ctrl.npy", "qacc.npy":
        np.save(name, np.ones((5, 2)))
    tilestep.json("run", "robot.xml", "--steps=1", "--save=state")
    (tmp_path / "link.npy").symlink_to("ctrl.npy")
    (tmp_path / "link.tsr").symlink_to("part.xml")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / "qpos.npy").symlink_to("../state/qpos.npy")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    assert "would write over" in tilestep.refusal(*line.split(), "--steps=2")
    assert contents() == before


def test_outputs_may_lie_beside_inputs_and_replace_their_own_kind(tilestep, cart):
    np.save("walk.npy", np.ones((5, 2)))
    for _ in range(2):
        tilestep.json("record", cart, "--steps=2", "--replay=walk.npy", "--save=a", "--out=run.bin")
    tilestep.json("run", cart, "--steps=2", "--replay=walk.npy", "--save=.")
    tilestep.json("run", cart, "--steps=2", "--load=a", "--save=./a/")
    assert np.load("a/step.npy").item() == 4

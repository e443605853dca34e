"""Help, the version, and the refusal of bad arguments and bad models."""

import re
import subprocess
from pathlib import Path

import pytest

COMMANDS = ["run", "bench", "check", "info"]
ALL_COMMANDS = [*COMMANDS, "record", "replay", "diff"]


def test_version_names_mujoco(tilestep):
    assert re.fullmatch(r"tilestep \d\S* \(MuJoCo 3\.12\.0\)\n", tilestep("--version").stdout)


def test_help_lists_commands_and_scenes(tilestep):
    done = tilestep("--help")
    assert done.returncode == 0
    assert all(word in done.stdout for word in [*ALL_COMMANDS, "dex_hand, humanoid"])


@pytest.mark.parametrize("command", ALL_COMMANDS)
def test_each_flag_in_help_is_in_the_manual(tilestep, scenes, command):
    done = tilestep(command, "--help")
    assert done.returncode == 0
    assert done.stdout == tilestep("help", command).stdout == tilestep(command, "x", "-h").stdout
    flags = re.findall(r"^  (--[a-z-]+)", done.stdout, re.MULTILINE)
    assert ("--set" in flags) == (command not in ("replay", "diff"))
    assert ("--save" in flags) == (command in ("run", "bench", "record"))
    manual = (scenes.parent / "docs/command-line.md").read_text()
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "a command is needed"),
        ("walk humanoid", "unknown command 'walk'"),
        ("run", "a scene is needed"),
        ("run --cholesky", "--cholesky does not apply"),
        ("bench humanoid --cholesky", "--cholesky takes no scene"),
        ("bench --cholesky --worlds 4", "--worlds does not apply"),
        ("run humanoid humanoid", "one scene at a time"),
        ("run robot", "neither a file nor a bundled scene (dex_hand, humanoid)"),
        ("run robot.xml", "robot.xml: No such file"),
        ("run .", "no scene.json or scene.xml"),
        ("run humanoid --worl 3", "unknown flag --worl;"),
        ("run humanoid -w", "unknown flag -w"),
        ("run humanoid -", "unknown flag -"),
        ("run humanoid --=3", "unknown flag --;"),
        ("run humanoid --worlds", "--worlds needs a value"),
        ("run humanoid --save --json", "--save needs a value"),
        ("run humanoid --save=", "--save needs a path"),
        ("run humanoid --worlds 0", "--worlds needs a whole number from 1 to"),
        ("run humanoid --worlds -1", "not '-1'"),
        ("run humanoid --worlds 4k", "not '4k'"),
        ("run humanoid --worlds 2147483648", "not '2147483648'"),
        ("run humanoid --worlds 2000000000", "memory"),
        ("run humanoid --steps 1.5", "--steps needs a whole number"),
        ("run humanoid --seed 18446744073709551616", "--seed needs a whole number"),
        ("run humanoid --hold 0", "--hold needs a whole number from 1"),
        ("run humanoid --threads x", "--threads needs a whole number"),
        ("run humanoid --first-world -1", "--first-world needs a whole number"),
        ("run humanoid --amplitude nan", "--amplitude needs a number"),
        ("run humanoid --amplitude -1", "--amplitude needs a number"),
        ("run humanoid --amplitude 0,5", "not '0,5'"),
        ("run humanoid --backend gpu", "one of auto|cpu|cuda"),
        ("run humanoid --mode det", "one of deterministic|fast"),
        ("run humanoid --json=maybe", "true or false"),
        ("run humanoid --force-slab 3", "from 0 to 2"),
        ("run humanoid --team-width 48", "32"),
        ("run humanoid --set timestep", "NAME=VALUE"),
        ("run humanoid --set timestep=", "NAME=VALUE"),
        ("run humanoid --set timstep=1", "timstep"),
        ("run humanoid --set timestep=soon", "timestep"),
        ("run humanoid --kick 1", "--kick does not apply to 'tilestep run'"),
        ("info humanoid --save out", "--save does not apply to 'tilestep info'"),
        ("bench humanoid --steps 0", "at least one step"),
        ("check humanoid --steps 0", "at least one step"),
        ("check humanoid --worlds 1 --steps 5", "at least 6 states"),
        ("check humanoid --worlds 4096", "the limit is 100000"),
        ("check humanoid --load in --seed 1", "--seed shapes rollouts"),
    ],
)
def test_bad_arguments(tilestep, line, cause):
    assert cause in tilestep.refusal(*line.split())


FLEX = """<mujoco><worldbody><flexcomp name="cloth" type="grid" count="3 3 1" dim="2">
<edge equality="true"/></flexcomp></worldbody></mujoco>"""


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("cut.xml", "<mujoco><worldbody>", "cut.xml"),
        ("typo.xml", "<mujoco><wordbody/></mujoco>", "wordbody"),
        ("empty.xml", "", "empty.xml"),
        ("junk.mjb", "not a model", "junk.mjb"),
        ("cloth.xml", FLEX, "flex"),
    ],
)
def test_bad_models(tilestep, command, name, text, cause):
    Path(name).write_text(text)
    assert cause in tilestep.refusal(command, name)


def test_a_message_is_one_line_that_keeps_its_cause(tilestep):
    assert "two lines.xml" in tilestep.refusal("run", "two\nlines.xml")
    assert "No such file" in tilestep.refusal("run", "folder/" * 200 + "robot.xml")


def test_a_scene_may_start_with_a_dash(tilestep, cart):
    Path("-cart.xml").write_text(cart.read_text())
    assert tilestep.hash("--", "-cart.xml") == tilestep.hash(cart)


def test_cuda_never_falls_back(tilestep, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "--backend cuda" in tilestep.refusal("run", "humanoid", "--backend", "cuda")
    assert "no usable GPU" in tilestep.refusal("bench", "--cholesky")
    done = tilestep("run", "humanoid", "--steps", 1)
    assert done.returncode == 0
    assert "auto chose cpu" in done.stderr


def test_lost_output_is_an_error(tilestep):
    with open("/dev/full", "w") as full:
        done = subprocess.run([tilestep.path, "--help"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert b"cannot write to standard output" in done.stderr

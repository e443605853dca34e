"""Pictures without a display, and the viewer."""

import os
from pathlib import Path

import numpy as np
import pytest
from conftest import python, shaken

import tilestep
from tilestep import video

SMALL = {"width": 64, "height": 48}


@pytest.fixture
def model():
    model = tilestep.Sim("humanoid", device="cpu").model
    model.vis.quality.shadowsize = 64
    return model


@pytest.fixture
def opengl(model):
    try:
        next(video.frames(model, [model.qpos0], **SMALL))
    except RuntimeError as failure:
        pytest.skip(str(failure))


def test_the_pictures_show_the_pose(model, opengl):
    lying = model.qpos0.copy()
    lying[3:7] = 1, 0, 1, 0
    for pose, tall in (model.qpos0, True), (lying, False):
        (picture,) = video.frames(model, [pose], **SMALL)
        blue = picture[..., 2] > 1.5 * picture[..., 0] + 10
        assert (blue.any(axis=1).sum() > blue.any(axis=0).sum()) == tall


@pytest.mark.parametrize("name", ["run.gif", "run.mp4"])
def test_a_recording_becomes_a_film_in_real_time(name, opengl):
    imageio = pytest.importorskip("imageio.v2")
    if name == "run.mp4":
        pytest.importorskip("imageio_ffmpeg")
    sim = shaken("humanoid", 2, "cpu")
    with sim.record("run.tsr"):
        sim.step(40)
    video.main(["run.tsr", name, "--world=1", "--fps=10", "--width=64", "--height=48"])
    pictures = imageio.mimread(name)
    assert [picture.shape[:2] for picture in pictures] == [(48, 64)] * 3
    assert (pictures[0][..., :3] != pictures[2][..., :3]).any()
    assert sorted(map(str, Path().iterdir())) == sorted([name, "run.tsr"])


@pytest.mark.parametrize(
    ("poses", "options", "exception", "words"),
    [
        (np.zeros((2, 27)), {}, ValueError, r"shape \(2, 28\)"),
        ([], {}, ValueError, "no frames"),
        ({"qpos": np.zeros((1, 28)), "qvel": 0}, {}, KeyError, "qvel"),
        (np.zeros((1, 28)), {"camera": "top"}, KeyError, "side"),
        (np.zeros((1, 28)), {"width": 0}, ValueError, "width"),
    ],
)
def test_wrong_poses_are_refused(model, poses, options, exception, words):
    with pytest.raises(exception, match=words):
        next(video.frames(model, poses, **options))


def test_the_viewer_without_a_display_raises():
    script = """
import tilestep.viewer
try:
    tilestep.viewer.show(tilestep.Sim("humanoid", device="cpu"))
except RuntimeError as failure:
    print(failure)
"""
    hidden = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "XDG_RUNTIME_DIR": ""}
    assert "no display" in python("-c", script, env=os.environ | hidden)

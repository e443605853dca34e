"""Renders a rollout or a recording to a GIF or a video, with no display."""

import argparse
import contextlib
import copy
import importlib
import os
import pathlib
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tilestep import _checks
from tilestep.recording import Recording

Picture = NDArray[np.uint8]
_POSE_FIELDS = ("qpos", "mocap_pos", "mocap_quat")
_LARGEST_SIDE = 8192


def _open_gl(width: int, height: int) -> Any:
    """MuJoCo's default needs a display, so EGL is taken unless MUJOCO_GL names another."""
    try:
        module = mujoco if os.getenv("MUJOCO_GL") else importlib.import_module("mujoco.egl")
        context = module.GLContext(width, height)
        context.make_current()
    except Exception as failure:  # PyOpenGL has many ways to report a missing library
        raise RuntimeError(
            f"cannot start OpenGL ({failure}); install EGL (Debian's libegl1 and libgl1-mesa-dri), "
            "or set MUJOCO_GL=osmesa or glfw"
        ) from failure
    return context


def _camera(model: mujoco.MjModel, name: str | None) -> mujoco.MjvCamera:
    camera = mujoco.MjvCamera()
    mujoco.mjv_defaultFreeCamera(model, camera)
    if name is not None or model.ncam:
        camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        camera.fixedcamid = 0 if name is None else model.camera(name).id
    return camera


def _checked_poses(data: mujoco.MjData, poses: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
    rows = {name: np.asarray(values, np.float64) for name, values in poses.items()}
    if "qpos" not in rows or not rows["qpos"].ndim or not len(rows["qpos"]):
        raise ValueError("there are no frames of qpos to render")
    for name, values in rows.items():
        if name not in _POSE_FIELDS:
            raise KeyError(_checks.unknown("field of a pose", name, _POSE_FIELDS))
        shape = len(rows["qpos"]), *getattr(data, name).shape
        if values.shape != shape:
            raise ValueError(f"{name} must have the shape {shape}, not {values.shape}")
    return rows


def frames(
    model: mujoco.MjModel,
    poses: ArrayLike | Mapping[str, ArrayLike],
    *,
    camera: str | None = None,
    width: int = 640,
    height: int = 480,
) -> Iterator[Picture]:
    """RGB pictures of one world, by default from the model's first camera if it has one.

    `poses` is `qpos` as [frames, nq], or a dict of it and `mocap_pos` and `mocap_quat`.
    """
    if not isinstance(model, mujoco.MjModel):
        raise TypeError(f"model must be a mujoco.MjModel, not {type(model).__name__}")
    model = copy.copy(model)
    model.vis.global_.offwidth = _checks.integer("width", width, 1, _LARGEST_SIDE)
    model.vis.global_.offheight = _checks.integer("height", height, 1, _LARGEST_SIDE)
    data, eye = mujoco.MjData(model), _camera(model, camera)
    rows = _checked_poses(data, poses if isinstance(poses, Mapping) else {"qpos": poses})
    scene = mujoco.MjvScene(model, model.ngeom + model.nsite + 10_000)
    with contextlib.ExitStack() as stack:
        gl = _open_gl(width, height)
        stack.callback(gl.free)
        context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        stack.callback(context.free)
        stack.callback(gl.make_current)  # the caller may draw between frames
        for frame in range(len(rows["qpos"])):
            for name, values in rows.items():
                setattr(data, name, values[frame])
            for stage in (
                mujoco.mj_kinematics,
                mujoco.mj_comPos,
                mujoco.mj_camlight,
                mujoco.mj_tendon,
            ):
                stage(model, data)
            everything = mujoco.mjtCatBit.mjCAT_ALL
            mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, eye, everything, scene)
            picture, area = (
                np.empty((height, width, 3), np.uint8),
                mujoco.MjrRect(0, 0, width, height),
            )
            gl.make_current()
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
            mujoco.mjr_render(area, scene, context)
            mujoco.mjr_readPixels(picture, None, area, context)
            yield picture[::-1]


def save(
    path: _checks.Path,
    model: mujoco.MjModel,
    poses: ArrayLike | Mapping[str, ArrayLike],
    fps: float = 25,
    **options: Any,
) -> None:
    """Write `frames` to a .gif, or to a video such as .mp4. The file appears once it is whole."""
    from imageio import v2 as imageio

    if not 0 < fps < np.inf:
        raise ValueError(f"fps must be positive, not {fps}")
    target = pathlib.Path(path)
    gif = target.suffix.lower() == ".gif"
    timing = {"duration": 1000 / fps, "loop": 0} if gif else {"format": "FFMPEG", "fps": fps}
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = pathlib.Path(folder, target.name)
        with imageio.get_writer(draft, **timing) as writer:
            for picture in frames(model, poses, **options):
                writer.append_data(picture)
        draft.replace(target)


def save_recording(
    path: _checks.Path,
    recording: _checks.Path,
    world: int | None = None,
    fps: float = 25,
    **options: Any,
) -> None:
    """Render one world of a recording in real time, the first by default."""
    if not 0 < fps < np.inf:
        raise ValueError(f"fps must be positive, not {fps}")
    _checks.spare([recording], path)
    run = Recording(recording)
    chosen = np.arange(0, run.steps + 0.5, 1 / (fps * run.model.opt.timestep)).round().astype(int)
    fields = _POSE_FIELDS if run.model.nmocap else _POSE_FIELDS[:1]
    poses = {name: run.trajectory(name, world)[chosen] for name in fields}
    save(path, run.model, poses, fps, **options)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tilestep.video", description=__doc__)
    parser.add_argument("recording")
    parser.add_argument("path", help="a .gif, or a video such as .mp4")
    parser.add_argument("--world", type=int, help="its global index; the first by default")
    parser.add_argument("--fps", type=float, default=25)
    parser.add_argument("--camera")
    parser.add_argument("--width", type=int, default=640)
    parser.add_argument("--height", type=int, default=480)
    try:
        save_recording(**vars(parser.parse_args(arguments)))
    except (ValueError, KeyError, RuntimeError, OSError) as failure:
        parser.exit(2, f"tilestep.video: {failure}\n")


if __name__ == "__main__":
    main()

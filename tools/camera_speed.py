"""Times one camera on tilestep and on MuJoCo Warp's renderer, from the same poses.

The worlds first take random controls, so that their poses differ. Both renderers draw the same
geom groups with textures and the skybox, and without shadows or back faces. Each time is the median
of three runs after an untimed one. It needs a GPU, and the package and mujoco-warp installed.
"""

import argparse
import json
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray
from timing import median_seconds

import tilestep

STEPS, AMPLITUDE, HOLD = 40, 0.25, 4
RENDERS = 10  # in a run
Image = NDArray[Any]


def milliseconds(render: Callable[[], object], wait: Callable[[], object]) -> float:
    def run() -> None:
        for _ in range(RENDERS):
            render()
        wait()

    return 1000 * median_seconds(run, lambda: None) / RENDERS


def scatter(sim: tilestep.Sim, model: mujoco.MjModel, spread: float) -> None:
    """Move the first joint, a free one, to random places, and onto the ground of group 0."""
    data, qpos = mujoco.MjData(model), sim.qpos.read()
    mujoco.mj_kinematics(model, data)
    ground = np.array([1, 0, 0, 0, 0, 0], np.uint8)
    above = np.max(data.geom_xpos[:, 2] + model.geom_rbound)
    qpos[:, :2] = np.random.default_rng(0).uniform(-spread, spread, (sim.worlds, 2))
    for row in qpos:
        drop = mujoco.mj_ray(model, data, [*row[:2], above], [0, 0, -1], ground, 1, -1, None)
        if drop < 0:
            raise SystemExit(f"there is no ground at {row[:2]}; give a smaller --spread")
        row[2] += above - drop
    sim.qpos.write(qpos)


def posed(model: mujoco.MjModel, options: argparse.Namespace) -> tilestep.Sim:
    sim = tilestep.Sim(model, options.worlds, options.device)
    if options.spread:
        scatter(sim, model, options.spread)
    sim.set_noise(AMPLITUDE, HOLD)
    for step in range(STEPS):
        sim.draw_controls(step)
        sim.step()
    sim.refresh()
    return sim


def on_tilestep(sim: tilestep.Sim, kind: str, options: argparse.Namespace) -> tuple[float, Image]:
    size = options.size
    cameras = sim.cameras(
        [options.camera], size, size, [kind], backfaces=False, crop=True, texture_first=True
    )
    return milliseconds(cameras.render, sim.wait), getattr(cameras, kind).read()[:, 0]


def on_warp(
    model: mujoco.MjModel, qpos: NDArray[Any], kind: str, options: argparse.Namespace
) -> tuple[float, Image]:
    """With the refit of its BVH, as our time includes the culling that takes that one's place."""
    import mujoco_warp as mjw
    import warp as wp

    wp.config.log_level = wp.LOG_WARNING
    wp.set_device(options.device)
    worlds, size, rgb = options.worlds, options.size, kind == "rgb"
    loaded, data = mjw.put_model(model), mjw.make_data(model, worlds, nconmax=1, njmax=1)
    data.qpos.assign(qpos)
    for stage in mjw.kinematics, mjw.com_pos, mjw.camlight:
        stage(loaded, data)
    context = mjw.create_render_context(
        model,
        worlds,
        (size, size),
        render_rgb=rgb,
        render_depth=not rgb,
        render_seg=False,
        cam_active=[options.camera],
        render_skybox=rgb and mujoco.mjtTexture.mjTEXTURE_SKYBOX in model.tex_type,
    )

    def render() -> None:
        mjw.refit_bvh(loaded, data, context)
        mjw.render(loaded, data, context)

    render()
    if options.device == "cpu":
        ms = milliseconds(render, wp.synchronize)
    else:
        with wp.ScopedCapture() as capture:
            render()
        ms = milliseconds(lambda: wp.capture_launch(capture.graph), wp.synchronize)
    if not rgb:
        return ms, context.depth_data.numpy().reshape(worlds, size, size)
    colours = wp.empty((worlds, size, size), wp.vec3)
    mjw.get_rgb(context, 0, colours)
    return ms, 255 * colours.numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("scene", help="an MJCF file")
    add("camera")
    add("--worlds", type=int, default=4096)
    add("--size", type=int, default=64, help="of an image's side, in pixels")
    add("--spread", type=float, default=0, help="scatter the robot this far from the origin, m")
    add("--device", choices=("cuda", "cpu"), default="cuda")
    add("--alone", action="store_true", help="leave MuJoCo Warp out")
    options = parser.parse_args()
    model = mujoco.MjModel.from_xml_path(options.scene)
    sim = posed(model, options)
    for kind in "depth", "rgb":
        ms, ours = on_tilestep(sim, kind, options)
        report = {"camera": options.camera, "image": kind, "tilestep_ms": ms}
        if not options.alone:
            warp_ms, theirs = on_warp(model, sim.qpos.read(), kind, options)
            report |= {"warp_ms": warp_ms, "ratio": warp_ms / ms}
            if kind == "rgb":
                report["mean_difference"] = float(np.abs(ours - theirs).mean())
            else:
                report["pixels_that_agree"] = float(np.isclose(ours, theirs, 1e-3).mean())
        print(json.dumps(report), flush=True)


if __name__ == "__main__":
    main()

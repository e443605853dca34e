"""Cameras, against mj_ray and MuJoCo's OpenGL renderer."""

import copy
import ctypes.util
import os
from pathlib import Path

import mujoco
import numpy as np
import pytest
from camera_oracles import agreement, by_rays, posed, with_overview
from conftest import ROOT, command, python

import tilestep

SCENE = Path(__file__).with_name("camera_scene.xml")
TASKS = ROOT.parent / "shared" / "models" / "tasks"
WIDTH, HEIGHT = 45, 34  # no multiples of a GPU's block
OUTPUTS = "depth", "segmentation", "rgb"


def turned(model, worlds, device, first=0, **options):
    """A Sim in each of whose worlds the props lie differently."""
    sim = tilestep.Sim(model, worlds, device, **options)
    turns = np.arange(first, first + worlds)[:, None] * [0.1, -0.05, 0.02, 0, 0.05, 0.1, 0.3]
    sim.qpos.write(sim.qpos.read() + turns)
    sim.refresh()
    return sim


def render(sim, names=None, **options):
    cameras = sim.cameras(names or range(sim.model.ncam), WIDTH, HEIGHT, **options)
    cameras.render()
    return [getattr(cameras, output).read() for output in OUTPUTS]


def with_statics():
    """The scene among enough fixed boxes and meshes to be a large model, which has a BVH."""
    spec, draw = mujoco.MjSpec.from_file(str(SCENE)), np.random.default_rng(0)
    for i in range(80):
        shape = {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": draw.uniform(0.02, 0.1, 3)}
        if i % 5 == 0:
            shape = {"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": "torus"}
        place = draw.uniform([-1.5, -1.5, 0], [1.5, 1.5, 0.5])
        spec.worldbody.add_geom(pos=place, quat=draw.normal(size=4), group=i % 4, **shape)
    return spec.compile()


def mean_agreement(sim, depth, geoms, groups=(0, 1, 2)):
    shares = []
    for world, qpos in enumerate(sim.qpos.read()):
        model = sim.world_model(world)
        data = posed(model, qpos)
        for c in range(model.ncam):
            expected = by_rays(model, data, c, WIDTH, HEIGHT, groups)
            shares.append(agreement(depth[world, c], geoms[world, c], expected))
    return np.mean(shares)


@pytest.mark.parametrize("groups", [(0, 1, 2), (0, 3)])
@pytest.mark.parametrize("large", [False, True])
def test_every_camera_sees_what_mj_ray_does(device, large, groups):
    sim = turned(with_statics() if large else SCENE, 2, device)
    depth, geoms, _ = render(sim, groups=groups)
    assert set(sim.model.geom_type[geoms[geoms >= 0]]) == set(range(8))
    assert mean_agreement(sim, depth, geoms, groups) > 0.999


@pytest.mark.parametrize("backfaces", [True, False])
def test_a_mesh_of_slivers_has_no_gaps_from_any_side(device, backfaces):
    """Its triangles enter the BVH in pieces, and its back faces are culled by direction."""
    spec, draw = mujoco.MjSpec(), np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    ring = 0.05 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1)
    rod = spec.add_mesh(name="rod", uservert=np.ravel([ring - 0.2, ring + 0.2]))
    for _ in range(8):
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH, meshname=rod.name, quat=draw.normal(size=4)
        )
    for _ in range(8):
        way = draw.normal(size=3)
        spec.worldbody.add_camera(pos=0.6 * way / np.linalg.norm(way), zaxis=way)
    sim = tilestep.Sim(spec.compile(), 1, device)
    sim.refresh()
    depth, geoms, _ = render(sim, backfaces=backfaces)
    assert np.mean(geoms >= 0) > 0.2
    assert mean_agreement(sim, depth, geoms) > 0.999


@pytest.mark.parametrize("task", ["aloha_clutter", "mjlab_go1_rough", "robocasa_kitchen"])
def test_tasks_look_as_mj_ray_has_them(device, task):
    if not TASKS.is_dir():
        pytest.skip("../shared is missing")
    sim = tilestep.Sim(with_overview(TASKS / task / "scene.xml"), 1, device)
    sim.refresh()
    depth, geoms, _ = render(sim, groups=range(6))
    assert len(np.unique(geoms)) > 10
    assert mean_agreement(sim, depth, geoms, range(6)) > 0.999


@pytest.mark.parametrize("shadows", [False, True])
def test_colours_are_near_those_of_opengl(shadows):
    if not ctypes.util.find_library("OSMesa"):
        pytest.skip("OSMesa is missing")
    script = f"""
import numpy as np
from camera_oracles import by_opengl, posed
from test_cameras import SCENE, turned
sim = turned(SCENE, 1, "cpu", first=1)
model, shown = sim.model, range(sim.model.ncam)
data = posed(model, sim.qpos.read()[0])
cameras = sim.cameras(shown, 160, 120, shadows={shadows})
cameras.render()
expected = np.stack([by_opengl(model, data, c, 160, 120, shadows={shadows}) for c in shown])
errors, geoms = np.abs(cameras.rgb.read()[0].astype(int) - expected), cameras.segmentation.read()[0]
print(errors.mean(axis=(1, 2, 3)).max(), max(errors[geoms == g].mean() for g in np.unique(geoms)))
"""
    path = os.pathsep.join([str(SCENE.parent), os.environ.get("PYTHONPATH", "")])
    printed = python("-c", script, env=os.environ | {"MUJOCO_GL": "osmesa", "PYTHONPATH": path})
    of_an_image, of_a_geom = map(float, printed.split())
    assert of_an_image < 10
    assert of_a_geom < 20  # a wrong mapping of its texture gives 60 or more


def test_a_shadow_lies_where_the_light_is_hidden(device):
    xml = """<mujoco><visual><headlight active="0"/></visual><worldbody>
      <light type="directional" dir="1 0 -1" ambient=".2 .2 .2" specular="0 0 0"/>
      <geom type="plane" size="0 0 1"/><geom type="box" size=".2 .2 .001" pos="-.5 0 1"/>
      <camera projection="orthographic" fovy="2" pos="0 0 .5"/></worldbody></mujoco>"""
    sim = tilestep.Sim(mujoco.MjModel.from_xml_string(xml), 1, device)
    sim.refresh()
    cameras = sim.cameras([0], 20, 20, shadows=True)
    cameras.render()
    expected = np.full((20, 20), 255 * 0.5 * (0.2 + 0.7 * 0.5**0.5))
    expected[8:12, 13:17] = 255 * 0.5 * 0.2
    np.testing.assert_allclose(cameras.rgb.read()[0, 0, ..., 0], expected, atol=0.51)


def test_pixels_are_the_same_on_every_backend_and_in_any_batch(device):
    model = with_statics()
    whole = render(turned(model, 5, device), shadows=True)
    alone = render(turned(model, 1, "cpu", first=3, outputs=[]), shadows=True)
    for images, image in zip(whole, alone, strict=True):
        assert images[3].tobytes() == image[0].tobytes()
        assert images[2].tobytes() != images[3].tobytes()
    sim = turned(model, 5, device)
    cameras = sim.cameras(range(model.ncam), WIDTH, HEIGHT, ["depth"])
    cameras.render()
    assert cameras.depth.read().tobytes() == whole[0].tobytes()


def test_a_mask_keeps_the_other_images():
    sim = turned(SCENE, 3, "cpu")
    cameras = sim.cameras(["front"], WIDTH, HEIGHT)
    cameras.render(np.array([False, True, False]))
    assert list(cameras.rgb.read().any(axis=(1, 2, 3, 4))) == [False, True, False]


def test_clipping_and_back_faces(device):
    xml = """<mujoco><worldbody><geom size="1"/><geom type="box" size="9 9 1" pos="0 0 -4"/>
      <camera fovy="1"/></worldbody></mujoco>"""
    sim = tilestep.Sim(mujoco.MjModel.from_xml_string(xml), 1, device)
    sim.refresh()
    for options, geom, depth in [
        ({}, 0, 1),
        ({"backfaces": False}, 1, 3),
        ({"min_depth": 1.5}, 1, 3),
        ({"min_depth": 1.5, "max_depth": 2.9}, -1, 0),
    ]:
        images = render(sim, **options)
        assert (images[1] == geom).all()
        np.testing.assert_allclose(images[0], depth, atol=1e-3)


def edit_of(name, values):
    if name == "geom_matid":
        return np.roll(values, 1)
    if name == "mat_texid":
        return np.roll(values, 1, axis=0)
    if values.dtype.kind == "i":
        return (values == 0).astype(np.int32)
    return values * 0.6 + (0 if name.startswith("cam_") else 0.1)


@pytest.mark.parametrize("name", tilestep.VISUALS)
def test_a_varied_world_looks_like_a_model_with_that_edit(device, name):
    spec = mujoco.MjSpec.from_file(str(SCENE))
    for mode in mujoco.mjtCamLight.mjCAMLIGHT_TRACK, mujoco.mjtCamLight.mjCAMLIGHT_TRACKCOM:
        spec.body("props").add_light(mode=mode, pos=[0, 1, 1], dir=[0, -1, -1], diffuse=[0.2] * 3)
    sim = tilestep.Sim(spec, 2, device)
    sim.refresh()
    cameras = sim.cameras(["front", "measured"], WIDTH, HEIGHT, shadows=True)
    field = sim.vary(name)
    values = field.read()
    values[1] = edit_of(name, values[1])
    field.write(values)
    cameras.render()
    edited = copy.copy(sim.model)
    if name == "headlight_active":
        edited.vis.headlight.active = 0
    else:
        owner = edited.vis.headlight if name.startswith("headlight") else edited
        getattr(owner, name.removeprefix("headlight_"))[:] = values[1].squeeze()
    twin = tilestep.Sim(edited, 1, "cpu")
    twin.refresh()
    rgb = cameras.rgb.read()
    assert np.array_equal(rgb[1], render(twin, ["front", "measured"], shadows=True)[2][0])
    assert not np.array_equal(rgb[0], rgb[1])


def test_geoms_of_varied_size_and_a_world_that_is_not_finite(device):
    sim = turned(with_statics(), 2, device)
    sizes = sim.vary("geom_size")
    values = sizes.read()
    values[1, np.isin(sim.model.geom_type, range(2, 7))] *= 1.3
    sizes.write(values)
    sim.recompute()
    sim.refresh()
    assert mean_agreement(sim, *render(sim)[:2]) > 0.999
    sim.xpos.write(np.nan)
    depth, geoms, _ = render(sim, ["onboard"], shadows=True)
    assert (geoms == -1).all() and not depth.any()


@pytest.mark.parametrize("name", ["cam_pos", "cam_quat"])
def test_a_world_looks_from_its_own_camera_poses(device, name):
    sim = tilestep.Sim(SCENE, 2, device)
    values = sim.vary(name).read()
    values[1] += np.random.default_rng(0).uniform(-0.1, 0.1, values[1].shape)
    if name == "cam_quat":
        values /= np.linalg.norm(values, axis=-1, keepdims=True)
    sim.fields[name].write(values)
    sim.refresh()
    depth, geoms, _ = render(sim)
    assert (geoms[0] != geoms[1]).mean() > 0.05
    assert mean_agreement(sim, depth, geoms) > 0.999


def test_a_recording_passes_over_visual_fields(device):
    sim = tilestep.Sim(SCENE, 1, device)
    colours = sim.vary("geom_rgba")
    with sim.record("seen.tsr"):
        colours.write(0.5)
        sim.step(2)
    np.testing.assert_array_equal(
        tilestep.Recording("seen.tsr").trajectory("qpos")[-1:], sim.qpos.read()
    )


def test_a_world_shows_its_own_mesh_or_none(device):
    sim = turned(SCENE, 2, device, settings={"vary": "geom_dataid"})
    torus, wedge = sim.model.geom("torus").id, sim.model.geom("wedge").id
    ids = sim.vary("geom_dataid")
    values = ids.read()
    values[1, [torus, wedge]] = -1, sim.model.mesh("torus").id
    ids.write(values)
    sim.refresh()
    depth, geoms, _ = render(sim)
    assert torus in geoms[0] and torus not in geoms[1]
    assert mean_agreement(sim, depth, geoms) > 0.999


def test_a_render_can_be_captured(gpu, torch):
    sim = turned(SCENE, 4, gpu)
    expected = render(sim)[2]
    cameras, graph = sim.cameras(range(sim.model.ncam), WIDTH, HEIGHT), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        cameras.render()
    assert not cameras.rgb.read().any()
    graph.replay()
    assert np.array_equal(torch.from_dlpack(cameras.rgb).cpu(), expected)


def test_images_outlive_their_cameras_and_their_sim():
    cameras = turned(SCENE, 1, "cpu").cameras(["front"], WIDTH, HEIGHT)
    cameras.render()
    expected, rgb = cameras.rgb.read(), np.asarray(cameras.rgb)
    del cameras
    render(turned(SCENE, 1, "cpu", first=2))
    assert np.array_equal(rgb, expected)


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"names": ["fornt"]}, KeyError, "no camera 'fornt'; did you mean 'front'"),
        ({"names": "front"}, TypeError, "list of names"),
        ({"names": []}, ValueError, "at least one camera"),
        ({"width": 0}, ValueError, "width must be from 1"),
        ({"height": 20000}, ValueError, "at most 16384"),
        ({"outputs": ["rbg"]}, ValueError, "no output 'rbg'"),
        ({"outputs": []}, ValueError, "one or more of depth"),
        ({"groups": []}, ValueError, "at least one geom group"),
        ({"min_depth": -1}, ValueError, "min_depth"),
        ({"max_depth": 0}, ValueError, "max_depth"),
        ({"width": 16384, "height": 16384}, MemoryError, "500 images of 16384 x 16384 do not fit"),
    ],
)
def test_bad_options_are_named(device, change, error, words):
    sim = tilestep.Sim(SCENE, 500, device)
    with pytest.raises(error, match=words):
        sim.cameras(**{"names": ["front"], "width": 8, "height": 8} | change)


@pytest.mark.parametrize(
    "name", ["tex_adr", "tex_type", "light_bodyid", "mesh_facenormal", "mesh_facetexcoord"]
)
def test_a_damaged_model_is_refused(name):
    model = mujoco.MjModel.from_xml_path(str(SCENE))
    getattr(model, name)[-1] = 10**6
    with pytest.raises(ValueError, match=f"{name} .*out of"):
        tilestep.Sim(model, 1, "cpu").cameras([0], 8, 8)


def test_the_command_times_a_camera_and_saves_a_sheet():
    flags = "--worlds=3", "--steps=1", "--camera=front", "--image=rgb", "--width=45", "--height=34"
    assert command("bench", SCENE, *flags, "--sheet=sheet.ppm")["images_per_s"] > 0
    header, sim = b"P6\n90 68\n255\n", tilestep.Sim(SCENE, 1, "cpu")
    sim.step()
    sheet = np.frombuffer(Path("sheet.ppm").read_bytes().removeprefix(header), np.uint8)
    sheet = sheet.reshape(2, HEIGHT, 2, WIDTH, 3)
    assert np.array_equal(sheet[1, :, 0], render(sim, ["front"])[2][0, 0])
    assert not sheet[1, :, 1].any()
    with pytest.raises(AssertionError, match="no camera 'back': the model has front, "):
        command("bench", SCENE, "--camera=back")


WALL = """
<mujoco>
  <visual><headlight ambient="2 2 2" diffuse="0 0 0" specular="0 0 0"/></visual>
  <asset>
    <texture name="grey" type="2d" builtin="flat" rgb1=".2 .2 .2" width="4" height="4"/>
    <material name="grey" texture="grey"/>
  </asset>
  <worldbody>
    <geom type="plane" size="0 0 1" material="grey"/><geom size=".2" pos=".2 .1 0"/>
    <camera pos="0 0 1" resolution="64 64" sensorsize="{} {}" focal=".03 .03"/>
  </worldbody>
</mujoco>"""


def wall(device, sensor=(0.045, 0.034), **options):
    sim = tilestep.Sim(mujoco.MjModel.from_xml_string(WALL.format(*sensor)), 1, device)
    sim.refresh()
    return render(sim, **options)


@pytest.mark.parametrize("sensor", [(0.09, 0.034), (0.045, 0.07)])
def test_a_cropped_sensor_is_one_of_the_images_shape(device, sensor):
    fitting = wall(device)[0]
    np.testing.assert_allclose(wall(device, sensor, crop=True)[0], fitting, 1e-5)
    assert not np.allclose(wall(device, sensor)[0], fitting, 1e-2)


def test_light_brightens_a_texel_only_if_the_texture_comes_first(device):
    corners = [wall(device, texture_first=first)[2][0, 0, 0, 0] for first in (False, True)]
    np.testing.assert_array_equal(corners, [[51] * 3, [102] * 3])

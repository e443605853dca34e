"""A Sim that is told which derived fields will be read."""

import numpy as np
import pytest

import tilestep


def test_outputs_keep_their_bits(device):
    lean = tilestep.Sim("humanoid", 2, device, outputs=["qpos", "sensordata", "xquat"])
    whole = tilestep.Sim("humanoid", 2, device)
    forces = [sim.array(np.zeros(whole.xpos.shape, np.float32)) for sim in (lean, whole)]
    for sim, force in zip((lean, whole), forces, strict=True):
        sim.step(60, refresh=True, contact_force=force)
    assert (lean.hash() == whole.hash()).all()
    assert forces[0].read().any()
    np.testing.assert_array_equal(forces[0].read(), forces[1].read())
    np.testing.assert_array_equal(lean.sensordata.read(), whole.sensordata.read())
    np.testing.assert_array_equal(*(sim.body("pelvis").xquat.read() for sim in (lean, whole)))


def test_other_fields_cannot_be_read(device):
    sim = tilestep.Sim("humanoid", 1, device, outputs=[])
    assert "xpos" not in sim.fields
    with pytest.raises(AttributeError, match="'xpos' is not among this Sim's outputs"):
        _ = sim.xpos
    with pytest.raises(AttributeError, match="'site_xpos' is not among"):
        _ = sim.site("imu").xpos


def test_bad_names_are_refused():
    with pytest.raises(KeyError, match="did you mean 'xpos'"):
        tilestep.Sim("humanoid", device="cpu", outputs=["xpose"])
    with pytest.raises(TypeError, match="a list of names"):
        tilestep.Sim("humanoid", device="cpu", outputs="xpos")

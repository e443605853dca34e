"""From a path, an MjSpec or an MjModel to a ts_model, and back to an MjModel."""

import copy
import ctypes
import os
import warnings
import weakref
from collections.abc import Mapping

import mujoco
import numpy as np
from numpy.typing import NDArray

from tilestep import _c, _checks
from tilestep._scene import Scene


class Model:
    """Owns a ts_model."""

    def __init__(self, handle: ctypes.c_void_p) -> None:
        self.handle = handle
        weakref.finalize(self, _c.library.ts_model_free, handle).atexit = False

    def to_mujoco(self) -> mujoco.MjModel:
        return _copy(_c.library.ts_model_mujoco(self.handle))


def _copy(address: int) -> mujoco.MjModel:
    """A copy by way of MuJoCo's binary format, since its bindings cannot adopt a pointer."""
    size = _checks.integer("the model's bytes", _c.library.mj_sizeModel(address))
    buffer = ctypes.create_string_buffer(size)
    _c.library.mj_saveModel(address, None, buffer, size)
    return mujoco.MjModel.from_binary_path("model.mjb", {"model.mjb": buffer.raw})


def _settings(settings: Mapping[str, object]) -> ctypes.Array[ctypes.c_char_p]:
    lines = [
        _checks.c_string(f"{name}={' '.join(map(str, np.ravel(np.array(value))))}")
        for name, value in settings.items()
    ]
    return (ctypes.c_char_p * (len(lines) + 1))(*lines)


def load(scene: Scene, settings: Mapping[str, object]) -> Model:
    """`settings` override the scene's, name by name."""
    if not isinstance(settings, Mapping):
        raise TypeError(f"settings must be a dict, not {type(settings).__name__}")
    source, settings, handle = scene.model, {**scene.settings, **settings}, ctypes.c_void_p()
    if isinstance(source, mujoco.MjSpec):
        source = source.copy().compile()  # compiling changes a spec
    if isinstance(source, str | os.PathLike):
        _c.model_load(_checks.c_string(source), _settings(settings), handle)
    elif isinstance(source, mujoco.MjModel):
        _c.model_from_mujoco(source._address, _settings(settings), handle)
    else:
        raise TypeError(
            "model must be a scene's name, a path, a mujoco.MjModel or a mujoco.MjSpec, "
            f"not {type(source).__name__}"
        )
    model = Model(handle)
    for note in _c.library.ts_model_notes(handle).decode().splitlines():
        warnings.warn(note, stacklevel=3)
    return model


def edited(model: mujoco.MjModel, values: Mapping[str, NDArray[np.float32]]) -> mujoco.MjModel:
    """A copy with those values of varied fields, and the constants that follow from them."""
    result = copy.copy(model)
    for name, row in values.items():
        target = getattr(result.opt if name == "gravity" else result, name)
        target[...] = row.reshape(target.shape)
    if "geom_size" in values:
        # mj_setConst leaves the bounds alone. Wide ones do no harm; the bodies' trees go unused.
        sizes = model.geom_size
        growth = (result.geom_size / np.where(sizes > 0, sizes, np.inf)).max(axis=1, initial=1)
        result.geom_rbound *= growth
        result.geom_aabb[:, 3:] *= growth[:, None]
        result.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
    if values:
        try:
            mujoco.mj_setConst(result, mujoco.MjData(result))
        except mujoco.FatalError as failure:
            raise ValueError(f"MuJoCo refuses this world's varied fields: {failure}") from None
    return result

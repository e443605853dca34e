"""A task's model, start and random controls, as the peers need them."""

from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from .task import Task


@dataclass(frozen=True)
class Controls:
    """A control is its centre plus reach times U(-1, 1), kept from low to high."""

    centres: NDArray[np.float64]  # [rows, nu], taken in turn by step
    reach: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]


def load(task: Task) -> tuple[Any, Any, Controls]:
    """Return the MjModel, an MjData at the start, and the controls."""
    binary = task.scene.lower().endswith(".mjb")
    model = (mujoco.MjModel.from_binary_path if binary else mujoco.MjModel.from_xml_path)(
        task.scene
    )
    start = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, start, 0)
    limited = model.actuator_ctrllimited != 0
    low, high = model.actuator_ctrlrange.T
    controls = Controls(
        centres=np.load(task.replay) if task.replay else start.ctrl[None].copy(),
        reach=task.amplitude * np.where(limited, (high - low) / 2, 1),
        low=np.where(limited, low, -np.inf),
        high=np.where(limited, high, np.inf),
    )
    return model, start, controls

"""Episodes of a task in many worlds: what the adapters for Gymnasium and rsl_rl share."""

import importlib
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from tilestep import _checks, tasks
from tilestep._mujoco_worlds import MujocoWorlds
from tilestep.sim import Sim, Status
from tilestep.tasks import Array, Task

_WORD = 2**32 - 1
_LARGEST_SEED = 2**128


def _scramble(words: Array) -> Array:
    """A bijection on 32 bits, held in int64 so that no product overflows."""
    words = words & _WORD
    for _ in range(2):
        words = (words ^ words >> 16) * 0x45D9F3B & _WORD
    return words ^ words >> 16


def _seed_word(seed: int) -> int:
    sequence = np.random.SeedSequence(_checks.integer("seed", seed, most=_LARGEST_SEED))
    return int(sequence.generate_state(1)[0])


class Env:
    """A task, its Sim, and a clock for each world's episode. No method waits for the device.

    `task` is "humanoid", "dex_hand" or a `Task`. Arrays are PyTorch's on a GPU or with `tensors`,
    and otherwise NumPy's. The device "mujoco" steps MuJoCo itself, to check a policy against it.
    A world's episodes depend on the seed, its global index and its actions alone.
    `episode_steps` overrides the task's. `options` are those of `Sim`, such as `first_world`.
    """

    def __init__(
        self,
        task: str | Task,
        worlds: int = 1,
        device: object = "auto",
        *,
        seed: int = 0,
        tensors: bool = False,
        episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.task = task = tasks.find(task)
        limit = task.episode_steps if episode_steps is None else episode_steps
        self.episode_steps = _checks.integer("episode_steps", limit, 1, _checks.INT64_MAX)
        self.sim: Sim | MujocoWorlds
        if device == "mujoco":
            if task.varies:
                raise NotImplementedError("a task that varies the model cannot run in MuJoCo")
            self.sim = MujocoWorlds(Sim(task.scene, 1, "cpu", **options), worlds)
        else:
            self.sim = Sim(task.scene, worlds, device, **options)
            for name in _checks.names(task.varies):
                self.sim.vary(name)
        self.worlds, self.device = self.sim.worlds, self.sim.device
        self.xp: Any = importlib.import_module("torch") if tensors or self.device != "cpu" else np
        self.data = SimpleNamespace(
            **{name: self.xp.from_dlpack(view) for name, view in self.sim.fields.items()}
        )
        model = self.sim.model
        self.dt = float(model.opt.timestep) * _checks.integer("substeps", task.substeps, least=1)
        self.actions: int = model.nu

        limited, ranges = model.actuator_ctrllimited.astype(bool), model.actuator_ctrlrange
        self._low = self._array(np.where(limited, ranges[:, 0], -np.inf), np.float32)
        self._high = self._array(np.where(limited, ranges[:, 1], np.inf), np.float32)
        self._reach = self._array(np.where(limited, np.ptp(ranges, 1) / 2, 1), np.float32)
        self._centre = self._array(model.key_ctrl[0] if model.nkey else 0 * limited, np.float32)

        self.steps = self._array(np.zeros(self.worlds), np.int64)  # of each world's episode
        self.draws = self._array(np.zeros((self.worlds, task.draws)), np.float32)
        self._episodes = self._array(np.zeros(self.worlds), np.int64)
        self._keys = self._array(np.zeros(self.worlds), np.int64)
        self._columns = self._array(np.arange(task.draws) * 0x9E3779B9, np.int64)
        self._all = self._array(np.ones(self.worlds), np.bool_)
        self.seed(seed)

    def _array(self, values: NDArray[Any], dtype: type) -> Array:
        return self.xp.asarray(values.astype(dtype), device=self.device)

    def seed(self, seed: int | Sequence[int | None]) -> None:
        """Start every world on the first episode of that seed. It waits.

        A list has a seed for each world, or None for one that goes on to its next episode.
        """
        seeds: list[Any]
        if isinstance(seed, Sequence) or np.ndim(seed):
            seeds = list(cast(Sequence[Any], seed))
        else:
            seeds = [_checks.integer("seed", seed, most=_LARGEST_SEED)] * self.worlds
        if len(seeds) != self.worlds:
            raise ValueError(f"{self.worlds} worlds need as many seeds, not {len(seeds)}")
        words = {given: _seed_word(given) for given in set(seeds) - {None}}
        indices = self.sim.first_world + np.arange(self.worlds)
        keys = _scramble(_scramble(indices) + np.array([words.get(given, 0) for given in seeds]))
        seeded = self._array(np.array([given is not None for given in seeds]), np.bool_)
        self._keys[:] = self.xp.where(seeded, self._array(keys, np.int64), self._keys)
        self._episodes *= ~seeded
        self.restart()

    def restart(self, mask: Array = None) -> None:
        """Start a new episode where the mask is true, with new `draws` from U(-1, 1)."""
        mask = self._all if mask is None else self._checked("mask", mask, (self.worlds,))
        if mask.dtype != self._all.dtype:
            raise TypeError(f"mask must be of bool, not {mask.dtype}")
        self.sim.reset(mask)
        self.steps *= ~mask
        self._episodes += mask
        episode_keys = _scramble(self._keys + self._episodes * 0x61C88647)
        self.draws[:] = _scramble(episode_keys[:, None] + self._columns) >> 8
        self.draws *= 2.0**-23
        self.draws -= 1
        self.task.start(self, mask[:, None])
        if self.task.varies and isinstance(self.sim, Sim):
            self.sim.recompute(mask)
        if self.task.refresh:
            self.sim.refresh(mask)

    def advance(self, actions: Array) -> tuple[Array, Array, Array]:
        """One control step. It returns rewards, terminations and truncations, and restarts nothing.

        An action of -1 to 1 moves its control from its starting value by up to half its range.
        A world that stops being finite is terminated, with no reward.
        """
        actions = self._checked("actions", actions, (self.worlds, self.actions))
        if getattr(actions, "requires_grad", False):
            actions = actions.detach()
        controls = self._centre + self._reach * actions.clip(-1, 1)
        self.data.ctrl[:] = controls.clip(self._low, self._high)
        self.sim.step(self.task.substeps, refresh=self.task.refresh)
        self.steps += 1
        broken = self._broken()
        rewards = self.xp.where(broken, 0, self.task.reward(self))
        terminated = broken | self.task.failed(self)
        return rewards, terminated, (self.steps >= self.episode_steps) & ~terminated

    def observe(self) -> Array:
        """A new array, with zeros for a world that is not finite."""
        return self.xp.where(self._broken()[:, None], 0, self.task.observe(self))

    def _broken(self) -> Array:
        return (self.data.status & int(Status.NOT_FINITE)) != 0

    def _checked(self, name: str, array: Array, shape: tuple[int, ...]) -> Array:
        if not isinstance(array, type(self._all)):
            raise TypeError(f"{name} must be an array of {self.xp.__name__}, not {type(array)}")
        if array.shape != shape:
            raise ValueError(f"{name} must have the shape {shape}, not {tuple(array.shape)}")
        if str(array.device) != self.device:
            raise ValueError(f"{name} must be on {self.device}, not on {array.device}")
        return array
